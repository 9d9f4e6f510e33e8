// The tracker's handling of allocations, frees and resets.
#include <algorithm>

#include "core/state/tracker.h"

namespace cuaudit::state {
namespace {

constexpr std::size_t failed_allocation_limit = 16;

bool uses_device_memory(AllocationKind kind) {
  return kind == AllocationKind::device || kind == AllocationKind::managed || kind == AllocationKind::pooled ||
         kind == AllocationKind::mapped;
}

bool outlives_reset(AllocationKind kind) { return kind == AllocationKind::pooled || kind == AllocationKind::mapped; }

// A retry sets the same variable. A helper's local variable serves every caller, so the stack must be the same too.
void note_outcome(std::vector<FailedAllocation>& failed, const Call& call, const Allocate& allocation) {
  std::erase_if(failed, [&](const FailedAllocation& each) {
    return each.allocation.result == allocation.result && each.site == call.site;
  });
  if (call.succeeded() || allocation.result == Address{} || info(call.api).has(trait::benign_failure)) return;
  if (failed.size() == failed_allocation_limit) failed.erase(failed.begin() + failed_allocation_limit / 2);
  failed.push_back({allocation, call.site});
}

}  // namespace

const Buffer& Tracker::allocate(const Call& call, const Allocate& allocation) {
  Buffer& buffer = state_.buffers.add(allocation, call, state_.now);
  const auto context = state_.contexts.find(call.context);
  buffer.exported = context != state_.contexts.end() && context->second.exported && buffer.memory() == Memory::device;
  state_.padding_cost += padding_cost(allocation.range.size, allocation.padding);
  if (uses_device_memory(buffer.kind())) counters_.allocated(buffer.range().size, state_.now);
  if (buffer.kind() != AllocationKind::symbol) add_step(call, nullptr, buffer, Action::allocated, buffer.range());
  return buffer;
}

void Tracker::retire(const Call& call, Buffer& buffer) {
  observer_.on_retired(buffer);
  state_.padding_cost -= padding_cost(buffer.with_header().size, buffer.allocation.padding);
  if (uses_device_memory(buffer.kind())) counters_.freed(buffer.with_header().size, state_.now);
  add_step(call, nullptr, buffer, Action::freed, buffer.range());
  histories_.close(buffer.id);
  if (buffer.escaped) std::erase(state_.escaped, buffer.range().begin);
  buffer.scanned.reset();
  state_.buffers.retire(buffer, call, state_.now);
}

template <class Test>
void Tracker::retire_if(const Call& call, const Test& test) {
  auto& all = state_.buffers.all();
  for (auto next = all.begin(); next != all.end();) {
    Buffer& buffer = (next++)->second;
    if (test(buffer)) retire(call, buffer);
  }
}

void Tracker::apply(const Call& call, const Allocate& asked) {
  note_outcome(state_.failed_allocations, call, asked);
  if (!call.succeeded() || asked.range.begin == Address{} || asked.range.size == 0) return;
  Allocate allocation = asked;
  // A captured allocation belongs to its graph, which makes and frees it again at each launch.
  if (allocation.kind == AllocationKind::pooled && enter(call) == nullptr) allocation.kind = AllocationKind::imported;

  const bool borrowed = allocation.kind == AllocationKind::symbol || allocation.kind == AllocationKind::imported;
  const Buffer* known = state_.buffers.live_at(allocation.range.begin);
  if (borrowed && known != nullptr && known->range().covers(allocation.range)) return;
  // Another thread's free of this address may have returned without being recorded yet.
  for (Buffer* stale : state_.buffers.overlapping(allocation.range)) retire(call, *stale);
  Buffer& buffer = state_.buffers.edit(allocate(call, allocation));
  if (allocation.kind == AllocationKind::pooled) buffer.allocated_in = {state_.streams.of(call).id, state_.now};
  observer_.on_allocated(buffer);
}

void Tracker::apply(const Call& call, const Release& release) {
  if (call.is_async() && enter(call) == nullptr) return;
  observer_.on_release(release);
  if (!call.succeeded()) return;
  bool waits = release.range.begin != Address{} && !call.is_async() && release.kind != AllocationKind::mapped;
  for (Buffer* buffer : state_.buffers.overlapping({release.range.begin, std::max<Bytes>(release.range.size, 1)})) {
    waits &= buffer->kind() != AllocationKind::pooled;
    if (buffer->born <= call.entered) retire(call, *buffer);
  }
  if (waits) state_.streams.wait_for_context(call.context, release.kind == AllocationKind::device ? call.entered : 0);
}

void Tracker::apply(const Call& call, const Export& exported) {
  if (Buffer* buffer = state_.buffers.live_at(exported.address)) buffer->exported = true;
  if (!exported.whole_context || !call.succeeded() || std::exchange(state_.contexts[call.context].exported, true))
    return;
  for (auto& [address, buffer] : state_.buffers.all())
    buffer.exported |= buffer.context == call.context && buffer.memory() == Memory::device;
}

void Tracker::apply(const PoisonLost& lost) {
  Buffer* buffer = state_.buffers.live_at(lost.buffer);
  if (buffer == nullptr) return;
  Allocate& allocation = buffer->allocation;
  allocation.poisoned = allocation.has_redzone = allocation.has_front_redzone = false;
  if (buffer->scanned != nullptr) buffer->scanned->allocation = allocation;
}

void Tracker::apply(const Call& call, const Reset& reset) {
  if (!call.succeeded()) return;
  // A reset that names only a device is that of its primary context.
  const auto ends = [&](Handle context, int device) {
    return reset.ends(context, device) && (context == reset.context || !state_.created_contexts.contains(context));
  };
  retire_if(call, [&](const Buffer& buffer) {
    return ends(buffer.context, buffer.device) && !outlives_reset(buffer.kind());
  });
  known_context_ = {};
  state_.created_contexts.erase(reset.context);
  if (reset.context == Handle{} && reset.device < 0) state_.streams.forget_context({});
  std::erase_if(state_.contexts, [&](const auto& entry) {
    const bool ended = ends(entry.first, entry.second.device);
    if (ended) state_.streams.forget_context(entry.first);
    return ended;
  });
}

void Tracker::apply(const Call& call, const Unload& /*unload*/) {
  retire_if(call, [](const Buffer& buffer) { return buffer.kind() == AllocationKind::symbol; });
}

}  // namespace cuaudit::state
