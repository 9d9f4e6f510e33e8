#include "core/record/hooks/redzone_hook.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/probe/verify/scratch.h"
#include "core/record/hooks/deferred_hook.h"
#include "core/state/hazards.h"

namespace cuaudit::record {
namespace {

// The driver's have the size as their second parameter.
bool allocates_plainly(Api api) {
  constexpr std::array apis{
      Api::api_cudaMalloc,    Api::api_cudaMallocManaged, Api::api_cudaMallocAsync, Api::api_cudaMallocFromPoolAsync,
      Api::api_cuMemAlloc_v2, Api::api_cuMemAllocManaged, Api::api_cuMemAllocAsync, Api::api_cuMemAllocFromPoolAsync};
  return std::ranges::find(apis, api) != apis.end();
}

bool reaches_padding(const state::State& state, const Endpoint& end, const Shape& shape) {
  if (end.declared == DeclaredKind::array || end.declared == DeclaredKind::symbol || shape.bytes() == 0) return false;
  const state::Buffer* buffer = state.buffers.last_before(end.address + 1);
  return buffer != nullptr && buffer->allocation.padding != 0 && end.span(shape).end() > buffer->range().end() &&
         end.address < buffer->range().end() + buffer->allocation.padding;
}

bool reaches_padding(const state::State& state, const Operation& operation) {
  const auto either_end = [&](const Copy& copy) {
    return reaches_padding(state, copy.to, copy.shape) || reaches_padding(state, copy.from, copy.shape);
  };
  if (const auto* fill = std::get_if<Fill>(&operation)) return reaches_padding(state, fill->to, fill->shape);
  if (const auto* copy = std::get_if<Copy>(&operation)) return either_end(*copy);
  return std::ranges::any_of(std::get<CopyBatch>(operation).copies, either_end);
}

// Earlier work of the stream may still be using the memory of a stream-ordered allocation.
class PoisonInStream final : public DeferredProbe {
 public:
  PoisonInStream(Place where, Session& session, const probe::PoisonJob& job)
      : DeferredProbe(std::move(where)), session_(session), job_(job) {}

  void queue(probe::ProbeStream& stream) override {
    // Another stream may have used the buffer without waiting for this one, and so may work that is not seen.
    const auto is_unused = [&](const state::State& state) {
      const state::Buffer* buffer = state.buffers.live_at(Address{job_.begin});
      return buffer != nullptr && buffer->written.empty() && !buffer->exported && state.conditions.sees_driver;
    };
    if (!session_.query(is_unused)) return drop();
    // Only a gate can tell that it was abandoned, and that the buffer has no redzone.
    if (stream.placement == probe::Placement::in_stream)
      stream.placement = probe::placement_for(false, *stream.scratch);
    session_.poisoner.queue(job_, stream);
    session_.poisoner.await();
  }
  void drop() override { session_.poisoner.give_up(job_); }

 private:
  Session& session_;
  probe::PoisonJob job_;
};

// Null where a kernel of cuaudit's could wait for ever, or would become part of a graph.
std::shared_ptr<probe::Scratch> prepared_scratch(Session& session, const Call& call) {
  const auto [hazards, capturing] = session.query([&](const state::State& state) {
    return std::pair(state::stream_hazards(state, call), state.streams.any_capture());
  });
  if (probe::driver() == nullptr || hazards.may_wait_for_host || capturing) return nullptr;
  auto scratch = probe::Scratch::current(!hazards.kernels_pending);
  if (scratch != nullptr && scratch->deep.prepare(*probe::driver(), *scratch)) return scratch;
  return nullptr;
}

}  // namespace

void RedzoneHook::before(CallFrame& frame) {
  const Operation& operation = frame.call().operation;
  reaches_padding_ = is_any<Copy, CopyBatch, Fill>(operation) &&
                     session_.query([&](const state::State& state) { return reaches_padding(state, operation); });
}

void RedzoneHook::amend(CallFrame& frame, const CallInfo& driver_call) {
  if (probe::driver() == nullptr) return;
  auto* parameters = static_cast<std::byte*>(driver_call.parameters);
  const std::string_view name = info(driver_call.api).name;
  // The first parameter is a pointer or a descriptor, and null is an invalid value as the overrun is.
  if (reaches_padding_ && (name.starts_with("cuMemcpy") || name.starts_with("cuMemset")))
    std::memset(parameters, 0, sizeof(void*));
  if (!allocates_plainly(driver_call.api) || !allocates_plainly(frame.info.api)) return;
  Bytes size = 0;
  std::memcpy(&size, parameters + sizeof(void*), sizeof size);
  if (prepared_scratch(session_, frame.call()) != nullptr)
    padding_ = probe::padding_for(*probe::driver(), size,
                                  session_.query([](const state::State& state) { return state.padding_cost; }));
  lacked_room_ = padding_ == 0 && size != 0;
  size += padding_;
  std::memcpy(parameters + sizeof(void*), &size, sizeof size);
}

void RedzoneHook::amend_attachment(const CallInfo& driver_call) {
  struct Parameters {
    CUstream stream;
    CUdeviceptr address;
    std::size_t length;
  };
  auto& parameters = *static_cast<Parameters*>(driver_call.parameters);
  const Range range{Address{parameters.address}, parameters.length};
  parameters.length += session_.query([&](const state::State& state) -> Bytes {
    const state::Buffer* buffer = state.buffers.live_at(range.begin);
    return buffer != nullptr && buffer->range() == range ? buffer->allocation.padding : 0;
  });
}

void RedzoneHook::after(CallFrame& frame) {
  reaches_padding_ = false;
  auto* allocation = frame.operation<Allocate>();
  if (allocation == nullptr) return;
  const Call& call = frame.call();
  allocation->padding = std::exchange(padding_, 0);
  if (info(call.api).has(trait::driver)) allocation->range.size -= allocation->padding;
  if (std::exchange(lacked_room_, false) && call.succeeded()) {
    session_.feed(Unchecked{Omission::unprepared_buffers, "no redzone could be added"});
  }
  const AllocationKind kind = allocation->kind;
  if (!call.succeeded() || allocation->range.size == 0 ||
      (kind != AllocationKind::device && kind != AllocationKind::pooled && kind != AllocationKind::managed)) {
    return;
  }
  const auto scratch = prepared_scratch(session_, call);
  if (scratch == nullptr) return;
  if (kind == AllocationKind::managed && !call.is_async()) return probe::write_managed_redzone(*allocation);
  // A pool's memory may be closed to the current device.
  if (kind == AllocationKind::managed || (allocation->device >= 0 && allocation->device != call.device))
    return static_cast<void>(
        session_.feed(Unchecked{Omission::unprepared_buffers, "a pool is managed or lies on another GPU"}));
  poison_ = scratch->deep.plan_poison(*allocation);
  if (allocation->poisoned) scratch_ = scratch;
}

void RedzoneHook::recorded(CallFrame& frame) {
  if (scratch_ == nullptr) return;
  const Call& call = frame.call();
  if (call.is_async()) {
    DeferredProbe::Place place = place_behind(session_, frame, std::move(scratch_));
    place.buffers = {Address{poison_.begin}};
    return session_.deferred.add(std::make_unique<PoisonInStream>(std::move(place), session_, poison_));
  }
  const probe::Placement placement = probe::placement_apart(*scratch_);
  probe::ProbeStream stream{std::move(scratch_), nullptr, placement};
  session_.poisoner.queue(poison_, stream);
  // An adapter or a library may write the buffer with no call that is seen.
  const auto has_unseen_writers = [&](const state::State& state) {
    const state::Buffer* buffer = state.buffers.live_at(Address{poison_.begin});
    return !state.conditions.sees_driver || (buffer != nullptr && buffer->exported);
  };
  if (session_.query(has_unseen_writers)) session_.poisoner.await();
}

}  // namespace cuaudit::record
