#include "core/record/hooks/memory_hook.h"

#include <cstring>

#include "core/platform/host_memory.h"
#include "core/probe/driver/pointers.h"
#include "core/probe/probes.h"

namespace cuaudit::record {
namespace {

std::optional<Address> pointer_in(Address variable) {
  if (variable == Address{} || !platform::is_readable({variable, sizeof(Address)})) return std::nullopt;
  Address value{};
  std::memcpy(&value, as_pointer(variable), sizeof value);
  return value;
}

// A variable below the caller's frame belonged to a function that has returned.
bool still_holds(const Allocate& failed, platform::ReturnSlot caller) {
  const bool on_stack = platform::describe_host_pointer(failed.result).memory == Memory::stack;
  constexpr Bytes deepest_stack = Bytes{1} << 20U;
  if (on_stack && address_of(caller) - failed.result < deepest_stack) return false;
  return pointer_in(failed.result) == failed.left;
}

}  // namespace

void MemoryHook::before(CallFrame& frame) {
  if (auto* fill = frame.operation<Fill>()) probe::examine(fill->to);
  if (!is_any<Release, Reset>(frame.call().operation)) return;
  // A digest that is being taken may still need the memory that is about to go.
  const auto* release = frame.operation<Release>();
  if (!frame.call().is_async())
    session_.pending.wait_for_peer_copies(release != nullptr ? std::optional(release->range.begin) : std::nullopt);
  session_.pending.collect_all();
}

void MemoryHook::after_failure(CallFrame& frame) {
  if (is_expected(frame.call().status)) return;
  if (auto* release = frame.operation<Release>()) release->pointer = probe::describe_pointer(release->range.begin);
  if (auto* allocation = frame.operation<Allocate>()) {
    allocation->left = pointer_in(allocation->result).value_or(Address{});
    return;
  }
  for (const auto& failed : session_.query([](const state::State& state) { return state.failed_allocations; })) {
    if (!still_holds(failed.allocation, frame.info.caller))
      frame.call().dead_results.push_back(failed.allocation.result);
  }
}

void MemoryHook::after(CallFrame& frame) {
  const Call& call = frame.call();
  if (is_any<Allocate, Release, Reset, Unload>(call.operation)) probe::memory_changed();
  if (!call.succeeded()) return after_failure(frame);
  auto* allocation = frame.operation<Allocate>();
  if (allocation == nullptr) return;
  const bool borrowed = allocation->kind == AllocationKind::imported || allocation->kind == AllocationKind::symbol;
  if (borrowed && allocation->range.size == 0) allocation->range = probe::locate(allocation->range.begin).pointer.block;
  if (allocation->kind == AllocationKind::pooled) {
    const auto [memory, block, device] = probe::locate(allocation->range.begin).pointer;
    if (memory == Memory::device) allocation->device = device;
    if (memory == Memory::managed) allocation->kind = AllocationKind::managed;
    if (memory == Memory::pinned) allocation->kind = AllocationKind::pinned;
  }
  probe::probes().cuda_pages.add(allocation->range);
}

}  // namespace cuaudit::record
