// Pairs each call's scan results with the call, and applies them to each buffer in the order of its calls.
#pragma once

#include <map>
#include <set>

#include "core/state/launch_result.h"
#include "core/state/streams.h"

namespace cuaudit::state {

class PendingScans {
 public:
  void expect(LaunchResult launch_result);
  // Null unless results are still to come for that call.
  LaunchResult* find_expected(Tick call);

  // Calls `known` for each call whose outcome now is. Scan results arrive in order only within a stream.
  void receive(const ScanResults& scan_results, const Streams& streams, FunctionRef<void(LaunchResult&)> known);

 private:
  void apply(LaunchResult& launch_result, const std::vector<ScanResult>& scan_results);
  void find_damage(BufferResult& buffer_result, const ScanResult& scan_result, const ScanResult* before);

  std::map<Tick, LaunchResult> expected_;
  std::map<Tick, std::vector<ScanResult>> early_;
  std::set<Address> overrun_redzones_;  // front redzones that an overrun of the buffer before them has reached
};

}  // namespace cuaudit::state
