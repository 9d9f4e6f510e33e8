// The kernel that takes a digest of device memory and leaves it in a pinned slot.
#include "core/probe/digest/digest_lanes.h"

using namespace cuaudit::probe;

namespace {

// Where the blocks of one launch meet. The last to arrive leaves it zeroed for the slot's next use.
struct Accumulator {
  unsigned long long sums[part_count];
  unsigned arrived;
};

__device__ Accumulator accumulators[slot_count];
__device__ const Keys global_keys = make_keys();

}  // namespace

extern "C" {
__device__ char cuaudit_relay[relay_block_count][relay_block_size];
}

extern "C" __global__ void __launch_bounds__(threads_per_block) cuaudit_digest(const DeviceJob job) {
  constexpr unsigned key_words = sizeof(Keys) / sizeof(std::uint64_t);
  __shared__ std::uint64_t key_storage[key_words];
  __shared__ unsigned long long sums[part_count];
  if (threadIdx.x < key_words)
    key_storage[threadIdx.x] = reinterpret_cast<const std::uint64_t*>(&global_keys)[threadIdx.x];
  if (threadIdx.x < part_count) sums[threadIdx.x] = 0;
  __syncthreads();

  const Keys& keys = *reinterpret_cast<const Keys*>(key_storage);
  const unsigned lane = threadIdx.x % lanes_per_chunk;
  const unsigned team = 0xFU << (threadIdx.x % 32 - lane);
  const std::uint64_t chunks = chunks_in(job.bytes);
  const std::uint64_t stride = std::uint64_t{gridDim.x} * blockDim.x / lanes_per_chunk;
  for (std::uint64_t chunk = job.chunks.first + (blockIdx.x * blockDim.x + threadIdx.x) / lanes_per_chunk;
       chunk < job.chunks.first + job.chunks.count; chunk += stride) {
    std::uint64_t shares = lane_share(keys, lane, job, chunk);
    shares += __shfl_xor_sync(team, shares, 1);
    shares += __shfl_xor_sync(team, shares, 2);
    if (lane == 0) atomicAdd(&sums[part_of(chunk, chunks)], weighted(chunk_hash(shares), chunk));
  }
  __syncthreads();
  if (threadIdx.x != 0) return;

  if (gridDim.x > 1) {
    Accumulator& accumulator = accumulators[job.slot];
    for (unsigned part = 0; part < part_count; part++) {
      if (sums[part] != 0) atomicAdd(&accumulator.sums[part], sums[part]);
    }
    __threadfence();
    if (atomicInc(&accumulator.arrived, gridDim.x - 1) != gridDim.x - 1) return;
    __threadfence();
    for (unsigned part = 0; part < part_count; part++) sums[part] = atomicExch(&accumulator.sums[part], 0);
  }
  Slot& slot = reinterpret_cast<Slot*>(job.slots)[job.slot];
  for (unsigned part = 0; part < part_count; part++) slot.parts.sums[part] = sums[part];
  __threadfence_system();
  *static_cast<volatile std::uint32_t*>(&slot.done) = 1;
}
