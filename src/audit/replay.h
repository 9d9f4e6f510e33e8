// Judges recorded events again, with the same rules that run in a live process.
#pragma once

#include <memory>

#include "model/event.h"
#include "model/ledger.h"

namespace cuaudit::audit {

class Replay {
 public:
  // Findings, tallies, stories and totals are written into `ledger`, which must outlive this object.
  explicit Replay(Ledger& ledger);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  void feed(const Event& event);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace cuaudit::audit
