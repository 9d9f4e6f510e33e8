#include "core/probe/driver/headroom.h"

#include <utility>

#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {

namespace {

constexpr Bytes left_to_the_program = Bytes{64} << 20U;

Bytes free_memory(const Driver& api) {
  static thread_local std::pair<Handle, std::uint64_t> found_full;
  static thread_local std::size_t available = 0;
  const std::pair now(current_context().context, memory_generation());
  if (now == found_full) return available;
  const RelaxedCapture relaxed(api);
  if (std::size_t total = 0; api.cuMemGetInfo(&available, &total) != CUDA_SUCCESS) available = 0;
  found_full = available < left_to_the_program ? now : decltype(found_full)();
  return available;
}

}  // namespace

bool has_headroom(const Driver& api, Bytes wanted) { return free_memory(api) >= plus(left_to_the_program, wanted); }

bool has_headroom_to_pin(const Driver& api) { return free_memory(api) >= Bytes{8} << 20U; }

}  // namespace cuaudit::probe
