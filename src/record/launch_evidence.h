// Gathers the evidence for one kernel launch.
#pragma once

#include "probe/deep.h"
#include "record/request.h"
#include "record/session.h"

namespace cuaudit::record {

class LaunchEvidence {
 public:
  LaunchEvidence(Session& session, Request& request, probe::KernelReader& kernels)
      : session_(session), request_(request), kernels_(kernels) {}

  // The driver is about to get the launch. Only its handle leads to the kernel's name and parameters.
  void driver_launches(const probe::KernelCall& kernel);
  void after_call();

 private:
  Session& session_;
  Request& request_;
  probe::KernelReader& kernels_;
  void* function_ = nullptr;
  std::optional<probe::Snapshot> snapshot_;
};

}  // namespace cuaudit::record
