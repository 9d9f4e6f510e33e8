// Gathers the evidence for one kernel launch.
#pragma once

#include "core/decode/request.h"
#include "core/probe/driver/kernels.h"
#include "core/probe/launch/deep.h"
#include "core/record/session.h"

namespace cuaudit::record {

class LaunchEvidence {
 public:
  LaunchEvidence(Session& session, decode::Request& request, probe::KernelReader& kernels)
      : session_(session), request_(request), kernels_(kernels) {}

  // The driver is about to get the launch. Only its handle leads to the kernel's name and parameters.
  void driver_launches(const probe::KernelCall& kernel);
  void after_call();

 private:
  Session& session_;
  decode::Request& request_;
  probe::KernelReader& kernels_;
  void* function_ = nullptr;
  std::optional<probe::Snapshot> snapshot_;
};

}  // namespace cuaudit::record
