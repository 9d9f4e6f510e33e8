#include "core/record/hooks/starvation_hook.h"

#include <algorithm>
#include <utility>

#include "core/state/hazards.h"

namespace cuaudit::record {
namespace {

bool is_cooperative(Api api) {
  return api == Api::api_cudaLaunchCooperativeKernel || api == Api::api_cuLaunchCooperativeKernel;
}

bool has_volatile_pointer(const Launch& launch) {
  return std::ranges::count(launch.arguments, Passing::volatile_pointer, &Argument::passing) != 0;
}

}  // namespace

bool StarvationHook::may_fill_gpu(CallFrame& frame) {
  const Launch* launch = frame.operation<Launch>();
  if (launch == nullptr) return frame.operation<GraphLaunch>() != nullptr;
  if (const int device = frame.call().device; std::exchange(device_, device) != device)
    multiprocessors_ = probe::device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  return launch->grid.volume() >= multiprocessors_;
}

// Any large kernel may wait for a copy. Waiting at each would undo the program's overlap, so after the first wait
// digests go aside, where they have a deadline.
void StarvationHook::wait_for_digests(const Call& call) {
  const auto hazards = session_.query([&](const state::State& state) { return state::stream_hazards(state, call); });
  if (hazards.capturing || !hazards.work_beside) return;
  const auto streams = session_.pending.streams_with(probe::InStream::digest, StreamKey::of(call));
  if (!streams.empty()) session_.digests_were_overtaken.store(true, std::memory_order_relaxed);
  session_.pending.wait_for(streams, hazards.kernels_pending || hazards.may_be_gated);
}

// Such a kernel is likely to wait, so it is worth a wait for summaries too, and at each launch.
void StarvationHook::wait_if_kernel_polls(CallFrame& frame) {
  constexpr std::uint64_t fewest_multiprocessors = 8;
  const Launch* launch = frame.operation<Launch>();
  if (launch == nullptr || launch->grid.volume() < fewest_multiprocessors || session_.pending.empty()) return;
  if (!is_cooperative(frame.call().api) && !has_volatile_pointer(*launch)) return;
  for (const auto kind : {probe::InStream::digest, probe::InStream::summary})
    session_.pending.wait_for(session_.pending.streams_with(kind, StreamKey::of(frame.call())), true);
}

void StarvationHook::before(CallFrame& frame) {
  if (session_.pending.has_digest_in_stream() && may_fill_gpu(frame)) wait_for_digests(frame.call());
  wait_if_kernel_polls(frame);
}

// The arguments of a runtime's launch are known only now.
void StarvationHook::nested(CallFrame& frame, const decode::Request& inner) {
  if (is_any<Launch>(inner.call.operation)) wait_if_kernel_polls(frame);
}

}  // namespace cuaudit::record
