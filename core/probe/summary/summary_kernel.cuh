// The kernels that fill new memory and summarise buffers.
#include "core/probe/digest/digest_kernel.cuh"
#include "core/probe/summary/moments.h"

namespace cuaudit::probe {

using AtomicWord = unsigned long long;

// It is a barrier for the block.
__device__ bool is_abandoned_for_block(const Signal& signal) {
  return __syncthreads_or(threadIdx.x == 0 && signal.gate != no_gate && is_abandoned(signal)) != 0;
}

// Calls `visit(address, first, second)` on each pair of units in this thread's share of a part.
template <class Visit>
__device__ __forceinline__ void read_part(const SummaryJob& job, unsigned part, const Visit& visit) {
  const unsigned block = blockIdx.x % job.blocks_per_part;
  constexpr unsigned in_flight = 4;
  constexpr std::uint64_t pair_size = 2 * unit_size;
  const Span span = job.contents;
  const std::uint64_t begin = span.begin - span.begin % pair_size + part * job.part_size;
  const std::uint64_t end = min(begin + job.part_size, span.end);
  const std::uint64_t stride = pair_size * summary_threads * job.blocks_per_part;
  for (std::uint64_t first = begin + (block * summary_threads + threadIdx.x) * pair_size; first < end;
       first += in_flight * stride) {
    ulonglong2 pairs[in_flight];
#pragma unroll
    for (unsigned i = 0; i < in_flight; i++) {
      if (first + i * stride < end) pairs[i] = *reinterpret_cast<const ulonglong2*>(first + i * stride);
    }
#pragma unroll
    for (unsigned i = 0; i < in_flight; i++) {
      const std::uint64_t address = first + i * stride;
      if (address >= end) break;
      visit(address, pairs[i].x, pairs[i].y);
    }
  }
}

__device__ void merge(std::uint64_t& into, unsigned index, std::uint64_t value) {
  auto* target = reinterpret_cast<AtomicWord*>(&into);
  if (value == 0) return;
  if (index >= word::finite) {
    for (AtomicWord seen = 0, assumed = 1; seen != assumed;) {
      assumed = seen;
      seen = atomicCAS(target, assumed, combined(index, assumed, value));
    }
  } else if (index < word::first_unset || index >= word::parts) {
    atomicAdd(target, value);
  } else if (index < word::unset_parts) {
    atomicMax(target, value);
  } else {
    atomicOr(target, value);
  }
}

__device__ __forceinline__ void merge_threads(Counts& block, const Counts& own) {
#pragma unroll
  for (unsigned index = 0; index < word::unset_parts; index++) {
    std::uint64_t value = own.words[index];
    if (!__any_sync(~0U, value != 0)) continue;
    for (unsigned distance = 16; distance != 0; distance /= 2) {
      const std::uint64_t other = __shfl_xor_sync(~0U, value, distance);
      value = index < word::first_unset ? value + other : max(value, other);
    }
    if (threadIdx.x % 32 == 0) merge(block.words[index], index, value);
  }
}

// A pass of its own, which leaves the registers of the first pass free when no statistics are wanted.
__device__ __noinline__ void take_statistics(Tally& tally, const SummaryJob job, unsigned part) {
  Moments own{};
  with_element(job.element, [&](auto constant) {
    read_part(job, part, [&](std::uint64_t address, std::uint64_t first, std::uint64_t second) {
      add_moments<decltype(constant)::element>(own, job.contents, address, first);
      add_moments<decltype(constant)::element>(own, job.contents, address + unit_size, second);
    });
  });
#pragma unroll
  for (unsigned index = word::finite; index < word::count; index++) {
    std::uint64_t value = own.words[index - word::finite];
    for (unsigned distance = 16; distance != 0; distance /= 2)
      value = combined(index, value, __shfl_xor_sync(~0U, value, distance));
    if (threadIdx.x % 32 == 0) merge(tally.words[index], index, value);
  }
}

// True in the last of the job's blocks, whose tally is then the whole job's. It leaves the accumulator zeroed.
__device__ bool merge_blocks(Tally& tally, Tally& accumulator, unsigned blocks) {
  __shared__ bool last;
  if (threadIdx.x < word::count) merge(accumulator.words[threadIdx.x], threadIdx.x, tally.words[threadIdx.x]);
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0)
    last = atomicAdd(reinterpret_cast<AtomicWord*>(&accumulator.words[word::done]), 1) == blocks - 1;
  __syncthreads();
  if (!last) return false;
  __threadfence();
  if (threadIdx.x < word::count)
    tally.words[threadIdx.x] = atomicExch(reinterpret_cast<AtomicWord*>(&accumulator.words[threadIdx.x]), 0);
  __syncthreads();
  return true;
}

// The grid's y picks the job.
extern "C" __global__ void __launch_bounds__(summary_threads, 2) cuaudit_summary(const SummaryArguments arguments) {
  __shared__ Counts block;
  __shared__ Tally tally;
  SummaryJob job = arguments.jobs[0];
#pragma unroll
  for (unsigned i = 1; i < jobs_per_launch; i++) {
    if (i == blockIdx.y) job = arguments.jobs[i];
  }
  if (blockIdx.x >= job.blocks) return;
  if (threadIdx.x < word::unset_parts) block.words[threadIdx.x] = 0;
  // The block still takes part in the merge, which leaves the accumulator zeroed.
  const bool abandoned = is_abandoned_for_block(arguments.signal);
  if (abandoned) job.contents = job.rear = job.front = {};

  Counts own{};
  const unsigned part = blockIdx.x / job.blocks_per_part;
  with_element(job.element, [&](auto constant) {
    read_part(job, part, [&](std::uint64_t address, std::uint64_t first, std::uint64_t second) {
      count_pair<decltype(constant)::element>(own, job.contents, address, first, second);
    });
  });
  if (blockIdx.x == 0) {
    count_zone<word::rear_hash, word::rear_begin, word::rear_end>(own, job.rear, threadIdx.x, summary_threads);
    count_zone<word::front_hash, word::front_begin, word::front_end>(own, job.front, threadIdx.x, summary_threads);
  }
  merge_threads(block, own);
  __syncthreads();
  if (threadIdx.x < word::count)
    tally.words[threadIdx.x] = threadIdx.x < word::unset_parts ? block.words[threadIdx.x] : 0;
  __syncthreads();
  if (threadIdx.x == 0) mark_part(tally, block, part);
  if (job.statistics) take_statistics(tally, job, part);
  __syncthreads();
  if (job.blocks > 1 && !merge_blocks(tally, reinterpret_cast<Tally*>(arguments.accumulators)[blockIdx.y], job.blocks))
    return;

  if (threadIdx.x == 0 && !abandoned) take_samples(tally);
  __syncthreads();
  volatile std::uint64_t* result = reinterpret_cast<Tally*>(arguments.results)[blockIdx.y].words;
  if (threadIdx.x < word::count && threadIdx.x != word::done) {
    result[threadIdx.x] = tally.words[threadIdx.x];
    __threadfence_system();
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  result[word::done] = 1;
  __threadfence_system();
  open_gate(arguments.signal, gridDim.y);
}

extern "C" __global__ void __launch_bounds__(summary_threads) cuaudit_poison(const PoisonJob job) {
  const std::uint64_t last = is_abandoned_for_block(job.signal) ? 0 : job.last;
  for (std::uint64_t address = job.first + (blockIdx.x * summary_threads + threadIdx.x) * unit_size; address < last;
       address += gridDim.x * summary_threads * unit_size) {
    *reinterpret_cast<std::uint64_t*>(address) = new_unit(job, address);
  }
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) open_gate(job.signal, gridDim.x);
}

}  // namespace cuaudit::probe
