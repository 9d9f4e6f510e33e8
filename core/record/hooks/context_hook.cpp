#include "core/record/hooks/context_hook.h"

#include <cstring>

#include "core/model/driver_features.h"
#include "core/model/format.h"
#include "core/model/text.h"
#include "core/probe/probes.h"
#include "core/record/isolation.h"
#include "core/state/hazards.h"

namespace cuaudit::record {
namespace {

// Of the call that this thread is inside.
constinit thread_local std::string* reason = nullptr;

void on_driver_log(void* /*data*/, int level, char* message, std::size_t length) {
  constexpr std::size_t longest = 400;
  if (in_own_code || reason == nullptr || level != 0) return;
  run_isolated([&] {
    const std::string_view text = trim({message, strnlen(message, std::min(length, longest))});
    if (reason->empty() && !text.starts_with("Returning ")) *reason = text;
  });
}

std::string describe(const Runtime* runtime) {
  int version = 0;
  if (runtime == nullptr || runtime->version == nullptr || runtime->version(&version) != 0) return {};
  return formatted("{}.{} ({})", version / 1000, version % 1000 / 10, runtime->is_static ? "static" : "shared");
}

void note_missing_features(Session& session, const probe::Driver& driver) {
  for (const DriverFeature& feature : driver_features) {
    if (feature.affects_every_run && driver.library(feature.entry_point) == nullptr)
      session.note_unseen(formatted("the driver is older than {}, so {}", feature.since, feature.without));
  }
}

}  // namespace

// Once for each context, at a moment when no kernel can be running.
void ContextHook::prepare(CallFrame& frame) {
  const Call& call = frame.call();
  if (call.context == prepared_ || call.device < 0) return;
  if (call.context == session_.prepared_context) {
    prepared_ = call.context;
    return;
  }
  if (!session_.platform_known.exchange(true)) {
    session_.note_platform(probe::device_name(call.device), describe(frame.info.runtime));
    if (const probe::Driver* driver = probe::driver()) {
      driver->register_log(on_driver_log, nullptr, nullptr);
      note_missing_features(session_, *driver);
      if (int supported = 1; driver->cuDeviceGetAttribute(&supported, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
                                                          call.device) == CUDA_SUCCESS &&
                             supported == 0)
        session_.note_unseen("this GPU does not support cuMemHostRegister, so device memory could not be read");
    }
  }
  if (!is_any<Launch, GraphLaunch, Order>(call.operation) || session_.query(state::kernels_pending)) return;
  const auto scratch = probe::Scratch::current(true);
  // Copies beside another context's kernels are read back, and pinning the memory for that takes as long as 400 of
  // them.
  const auto shares_gpu = [&](const state::State& state) {
    return std::ranges::any_of(state.contexts, [&](const auto& other) {
      return other.first != call.context && other.second.device == call.device;
    });
  };
  if (scratch != nullptr && session_.query(shares_gpu)) scratch->large_block(*probe::driver(), false);
  if (scratch != nullptr && scratch->load_failure() != Status::success) {
    session_.note_unseen(
        formatted("cuaudit's own kernels could not be loaded ({}), so copies were read back or went unverified, and no "
                  "kernel's output was checked; `cuaudit doctor` says which drivers and GPUs they need",
                  status_name(scratch->load_failure())));
  }
  session_.prepared_context = prepared_ = call.context;
}

// On a device without concurrent access, a kernel closes all managed memory to the host until the driver has seen a
// wait for it. cuaudit has only polled for its own. The program must wait in any case if it has kernels running.
void ContextHook::note_managed_memory() {
  if (probe::probes().has_managed_memory || probe::probes().has_managed_memory.exchange(true)) return;
  const auto scratch = probe::Scratch::current(false);
  const auto is_idle = [](const state::State& state) {
    return !state::kernels_pending(state) && !state.streams.any_capture();
  };
  if (scratch != nullptr && !scratch->shares_managed_memory && session_.query(is_idle))
    probe::driver()->cuCtxSynchronize();
}

void ContextHook::before(CallFrame& frame) {
  Call& call = frame.call();
  if (session_.sites.has_managed_variables()) note_managed_memory();
  prepare(frame);
  reason = &call.reason;
  const Reset* reset = frame.operation<Reset>();
  if (reset == nullptr) return;
  // Under a context that the program made itself, the runtime drops only its own state.
  const auto is_created = [&](const state::State& state) { return state.created_contexts.contains(call.context); };
  if (!info(call.api).has(trait::driver) && session_.query(is_created)) {
    call.operation = Other{};
  } else {
    probe::probes().gates.cancel(*reset);
  }
}

void ContextHook::nested(CallFrame& frame, const decode::Request& inner) {
  auto* reset = frame.operation<Reset>();
  const auto* inner_reset = std::get_if<Reset>(&inner.call.operation);
  if (reset != nullptr && inner_reset != nullptr && reset->device < 0) reset->device = inner_reset->device;
}

void ContextHook::after(CallFrame& frame) {
  reason = nullptr;
  Call& call = frame.call();
  if (call.status == Status::insufficient_driver) call.reason = probe::why_no_driver();
  if (!call.succeeded()) return;
  if (const auto* allocation = frame.operation<Allocate>()) {
    if (allocation->kind == AllocationKind::managed) note_managed_memory();
    prepare(frame);
  }
  // Only the last release ends a primary context.
  if (call.api == Api::api_cuDevicePrimaryCtxRelease_v2 &&
      probe::has_primary_context(std::get<Reset>(call.operation).device))
    call.operation = Other{};
  if (const auto* reset = frame.operation<Reset>()) {
    session_.pending.abandon(*reset);
    session_.breadcrumbs.forget(*reset);
    probe::probes().gates.forget(*reset);
    probe::probes().scratch.forget(*reset);
    session_.prepared_context = prepared_ = Handle{};
  }
}

}  // namespace cuaudit::record
