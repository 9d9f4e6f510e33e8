#include "core/probe/driver/headroom.h"

#include <utility>

#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {

bool has_headroom(const Driver& api, Bytes wanted) {
  constexpr std::size_t left_to_the_program = std::size_t{64} << 20U;
  static thread_local std::pair<Handle, std::uint64_t> refused;
  const std::pair now(current_context().context, memory_generation());
  if (now == refused) return false;
  const RelaxedCapture relaxed(api);
  std::size_t available = 0;
  std::size_t total = 0;
  if (api.cuMemGetInfo(&available, &total) != CUDA_SUCCESS || available < left_to_the_program) refused = now;
  return available >= plus(left_to_the_program, wanted);
}

}  // namespace cuaudit::probe
