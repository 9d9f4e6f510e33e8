// Gathers the evidence for kernels: a launch's name and arguments.
#pragma once

#include "core/probe/driver/kernels.h"
#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

void note_unknown_arguments(Session& session);

class LaunchHook final : public Hook {
 public:
  LaunchHook(Session& session, ThreadSites& sites) : session_(session), sites_(sites) {}

  void before(CallFrame& frame) override;
  void nested(CallFrame& frame, const decode::Request& inner) override;
  void after(CallFrame& frame) override;
  void recorded(CallFrame& frame) override;

 private:
  // The driver is about to get the launch. Only its handle leads to the kernel's name and parameters.
  void describe(Call& call, Launch& launch, const probe::KernelCall& kernel);
  void complete(CallFrame& frame, Launch& launch);

  Session& session_;
  ThreadSites& sites_;
  probe::KernelReader kernels_;
  std::vector<Argument> functor_;  // the pointers in the latest one that Kokkos put in constant memory
  void* function_ = nullptr;
};

}  // namespace cuaudit::record
