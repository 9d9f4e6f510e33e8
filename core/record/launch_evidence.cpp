#include "core/record/launch_evidence.h"

#include <algorithm>

#include "core/state/hazards.h"

namespace cuaudit::record {
namespace {

// Such a kernel may be waiting for something that the host does only after the launch has returned.
bool may_poll(const Launch& launch) {
  return std::any_of(launch.arguments.begin(), launch.arguments.end(),
                     [](const Argument& each) { return each.passing == Passing::volatile_pointer; });
}

}  // namespace

void LaunchEvidence::driver_launches(const probe::KernelCall& kernel) {
  auto* launch = std::get_if<Launch>(&request_.call.operation);
  if (launch == nullptr) return;
  probe::find_context(request_.call);
  function_ = kernel.function;
  launch->arguments = std::move(request_.spare_arguments);
  kernels_.describe(*launch, kernel, request_.call.device, [this](Address address) {
    return session_.ask([&](const rules::Auditor& auditor) {
      const state::Buffer* buffer = auditor.state().buffers.live_at(address);
      return buffer != nullptr && buffer->kind() != AllocationKind::array ? buffer->memory() : Memory::unknown;
    });
  });
  if (!session_.options.deep || !launch->arguments_known || may_poll(*launch)) return;
  const auto reach = session_.ask([&](rules::Auditor& auditor) {
    const bool quiet = !state::outlook_for(auditor.state(), auditor.stream_of(request_.call)).may_wait_for_host;
    return quiet ? std::optional(state::reach_of(auditor.state(), *launch)) : std::nullopt;
  });
  if (reach) snapshot_ = probe::Snapshot::take(*reach, as_pointer<CUstream>(request_.call.stream));
}

void LaunchEvidence::after_call() {
  Call& call = request_.call;
  auto* launch = std::get_if<Launch>(&call.operation);
  if (launch == nullptr) return;
  if (!call.succeeded()) {
    if (call.device >= 0) launch->limits = probe::limits_of(function_, call.device);
  } else if (snapshot_) {
    auto* stream = as_pointer<CUstream>(call.stream);
    launch->outcome = probe::settle(stream);
    if (launch->outcome == Status::success) launch->effects = snapshot_->effects(stream);
  }
}

}  // namespace cuaudit::record
