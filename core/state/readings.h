// Pairs each call's readings with the call, and applies them to each buffer in the order of its calls.
#pragma once

#include <map>
#include <set>

#include "core/state/effects.h"
#include "core/state/streams.h"

namespace cuaudit::state {

class PendingReadings {
 public:
  void expect(Effects effects);

  // Calls `known` for each call whose effects now are. Readings arrive in order only within a stream.
  void receive(const Readings& readings, const Streams& streams, FunctionRef<void(Effects&)> known);

 private:
  void apply(Effects& effects, const std::vector<Reading>& readings);
  void find_damage(BufferEffect& effect, const Reading& reading, const Reading* before);

  std::map<Tick, Effects> expected_;
  std::map<Tick, std::vector<Reading>> early_;
  std::set<Address> overrun_guards_;  // front guards that an overrun of the buffer before them has reached
};

}  // namespace cuaudit::state
