// Gathers the evidence for the copies of one call.
#pragma once

#include "record/request.h"
#include "record/runtime.h"
#include "record/session.h"

namespace cuaudit::record {

class CopyEvidence {
 public:
  CopyEvidence(Session& session, Request& request) : session_(session), request_(request) {}

  void before_call(const Runtime* runtime);
  // A copy that the runtime passes to the driver. It supplies what the runtime's arguments could not: the address of a
  // symbol, the bytes of an array, or a context on a thread that had none.
  void driver_copies(const Copy& inner);
  // Returns the verifications, which are to be collected once the call has been fed.
  Verifications& after_call();

  [[nodiscard]] bool is_captured() const { return captured_; }

 private:
  std::span<Copy> copies();
  void start(Copy& copy);
  void start_graph(GraphLaunch& launch);

  Session& session_;
  Request& request_;
  Verifications verifications_;
  std::optional<Copy> deferred_;  // as the program gave it
  int driver_copies_ = 0;
  bool captured_ = false;
};

}  // namespace cuaudit::record
