#include "core/record/hooks/launch_hook.h"

namespace cuaudit::record {

void note_unknown_arguments(Session& session) {
  const probe::Driver* driver = probe::driver();
  if (driver == nullptr) return;
  session.feed(Unchecked{Omission::unknown_arguments,
                         driver->function_parameter ? "the driver did not describe the kernel's parameters"
                                                    : "only driver 550 or later describes a kernel's parameters"});
}

void LaunchHook::describe(Call& call, Launch& launch, const probe::KernelCall& kernel) {
  probe::find_context(call);
  function_ = kernel.function;
  kernels_.describe(launch, kernel, call.device, [this](Address address) {
    return session_.query([&](const state::State& state) {
      const state::Buffer* buffer = state.buffers.live_at(address);
      return buffer != nullptr && buffer->kind() != AllocationKind::array ? buffer->memory() : Memory::unknown;
    });
  });
  launch.reaches_managed_variables = session_.sites.has_managed_variables();
  if (launch.arguments_known && launch.arguments.empty() && is_in_kokkos_kernel()) launch.arguments = functor_;
}

void LaunchHook::before(CallFrame& frame) {
  auto* launch = frame.operation<Launch>();
  frame.request.kernel.symbol = frame.info.kernel_symbol;
  if (launch != nullptr && frame.request.kernel.function != nullptr)
    describe(frame.call(), *launch, frame.request.kernel);
}

void LaunchHook::nested(CallFrame& frame, const decode::Request& inner) {
  auto* launch = frame.operation<Launch>();
  if (const auto* passed = std::get_if<Launch>(&inner.call.operation); launch != nullptr && passed != nullptr) {
    launch->events = passed->events;
    describe(frame.call(), *launch, inner.kernel);
  }
  if (is_any<Unload>(inner.call.operation)) probe::modules_changed();
}

void LaunchHook::complete(CallFrame& frame, Launch& launch) {
  const Call& call = frame.call();
  if (!call.succeeded()) {
    if (call.device >= 0) launch.limits = probe::limits_of(function_, call.device);
    if (launch.kernel.empty()) launch.stub = sites_.of(call.api, frame.info);
  }
  if (call.succeeded() && function_ != nullptr && !launch.arguments_known) note_unknown_arguments(session_);
  function_ = nullptr;
}

void LaunchHook::after(CallFrame& frame) {
  const Call& call = frame.call();
  if (auto* launch = frame.operation<Launch>()) return complete(frame, *launch);
  if (auto* copy = frame.operation<Copy>())
    copy->holds_arguments = copy->to.declared == DeclaredKind::symbol && is_in_kokkos_kernel();
  if (is_any<Reset, Unload>(call.operation)) probe::modules_changed();
}

void LaunchHook::recorded(CallFrame& frame) {
  const auto* copy = frame.operation<Copy>();
  if (copy == nullptr || !copy->holds_arguments) return;
  functor_.clear();
  for (const Embedded& pointer : copy->pointers) {
    if (!is_pageable(pointer.memory)) functor_.push_back({.passing = Passing::member, .value = raw(pointer.value)});
  }
}

}  // namespace cuaudit::record
