// Gathers the evidence for the copies of one call.
#pragma once

#include "core/decode/request.h"
#include "core/record/runtime.h"
#include "core/record/session.h"

namespace cuaudit::record {

class CopyEvidence {
 public:
  CopyEvidence(Session& session, decode::Request& request) : session_(session), request_(request) {}

  void before_call(const Runtime* runtime);
  // A copy that the runtime passes to the driver. It supplies what the runtime's arguments could not: the address of a
  // symbol, the bytes of an array, or a context on a thread that had none.
  void driver_copies(const Copy& inner);
  void after_call();

  // To be collected once the call has been recorded.
  Verifications& verifications() { return verifications_; }

  [[nodiscard]] bool is_captured() const { return captured_; }

 private:
  std::span<Copy> copies();
  void start(Copy& copy);
  void start_graph(GraphLaunch& launch);

  Session& session_;
  decode::Request& request_;
  Verifications verifications_;
  std::optional<Copy> deferred_;  // as the program gave it
  int driver_copies_ = 0;
  bool captured_ = false;
};

}  // namespace cuaudit::record
