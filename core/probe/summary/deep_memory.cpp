#include "core/probe/summary/deep_memory.h"

#include <algorithm>

#include "core/probe/driver/headroom.h"
#include "core/probe/verify/probe_stream.h"

namespace cuaudit::probe {

bool DeepMemory::prepare(const Driver& api, Scratch& scratch) {
  if (scratch.kernel() == nullptr) return false;
  if (accumulators() != 0) return true;
  if (!has_headroom(api)) return false;
  std::call_once(once_, [&] {
    const RelaxedCapture relaxed(api);
    const std::vector<std::byte> zeros(scratch.tallies.size());
    CUstream stream = scratch.own_stream();
    CUdeviceptr memory = 0;
    // An upload needs no multiprocessor, as a memset would.
    if (stream != nullptr && api.cuMemAlloc(&memory, zeros.size()) == CUDA_SUCCESS &&
        api.cuMemAlloc(&first_redzone_, front_redzone_size) == CUDA_SUCCESS &&
        api.cuMemcpyAsync(memory, raw(address_of(zeros.data())), zeros.size(), stream) == CUDA_SUCCESS &&
        api.cuStreamSynchronize(stream) == CUDA_SUCCESS) {
      accumulators_.store(memory, std::memory_order_release);
    }
  });
  return accumulators() != 0;
}

PoisonJob DeepMemory::plan_poison(Allocate& allocation) const {
  const std::uint64_t begin = raw(allocation.range.begin);
  const std::uint64_t end = raw(allocation.range.end());
  const bool in_front = allocation.padding != 0 && begin == first_redzone_ + front_redzone_size;
  const PoisonJob job{.first = begin - (in_front ? front_redzone_size : 0),
                      .last = (end + allocation.padding) / unit_size * unit_size,
                      .begin = begin,
                      .end = end};
  allocation.poisoned = job.first < job.last;
  allocation.has_redzone = allocation.padding != 0;
  allocation.has_front_redzone = in_front;
  return job;
}

std::shared_ptr<Gate> queue_poison(const Driver& api, PoisonJob job, ProbeStream& stream) {
  const Bytes bytes = job.last - job.first;
  const auto blocks = static_cast<unsigned>(std::min<std::uint64_t>(
      bytes / (4 * summary_threads * unit_size) + 1, std::uint64_t{8} * stream.scratch->multiprocessors));
  // Deadlines allow for reading across the bus, and this kernel only writes device memory.
  const Bytes as_across_the_bus = bytes / 8;
  std::shared_ptr<Gate> gate;
  stream.launch(
      api, {stream.scratch->poison_kernel(), blocks, 1, summary_threads, &job, &job.signal, as_across_the_bus}, gate);
  return gate;
}

void write_managed_redzone(Allocate& allocation) {
  const std::uint64_t end = raw(allocation.range.end());
  for (std::uint64_t at = end; at < end + allocation.padding; at++)
    *as_pointer<std::uint8_t*>(Address{at}) = static_cast<std::uint8_t>(redzone_at(at) >> 8 * (at % unit_size));
  allocation.has_redzone = allocation.padding != 0;
}

Bytes padding_for(const Driver& api, Bytes size, Bytes spent) {
  constexpr Bytes alignment = 512;
  constexpr Bytes least = 2048;
  constexpr Bytes share_of_free_memory = 64;
  const Bytes padding = least + (alignment - (size + least) % alignment) % alignment;
  const Bytes cost = padding_cost(size, padding);
  const bool doubles_a_page = cost > padding && cost >= size;
  return size == 0 || doubles_a_page || !has_headroom(api, plus(size, share_of_free_memory * (spent + cost))) ? 0
                                                                                                              : padding;
}

}  // namespace cuaudit::probe
