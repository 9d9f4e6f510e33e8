// The kernels that take digests of device memory and leave them in pinned memory.
#pragma once

#include "core/probe/digest/digest_lanes.h"

using namespace cuaudit::probe;

namespace {

// Where the blocks of one launch meet. The last to arrive leaves it zeroed for the slot's next use.
struct Accumulator {
  unsigned long long sums[part_count];
  unsigned arrived;
};

// When a block last asked the host whether a gate was abandoned, and when it last heard that it was not.
struct GateQueries {
  unsigned long long asked, answered;
};

__device__ Accumulator accumulators[slot_count];
__device__ GateQueries gate_queries[slot_count];
__device__ const Keys global_keys = make_keys();

struct BlockState {
  std::uint64_t keys[sizeof(Keys) / sizeof(std::uint64_t)];
  unsigned long long sums[part_count];
  bool abandoned;
};

__device__ volatile Slot& slot_at(const Signal& signal, std::uint32_t index) {
  return reinterpret_cast<volatile Slot*>(signal.slots)[index];
}

__device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now) : : "memory");
  return now;
}

__device__ bool is_recent(unsigned long long time) { return nanoseconds() - time < gate_answer_nanoseconds; }

// Reads of one word of host memory are served one at a time, each in about a microsecond. So one block asks, and the
// others use its answer while that is recent.
__device__ bool is_abandoned(const Signal& signal) {
  constexpr int most_polls = 64;
  GateQueries& queries = gate_queries[signal.gate];
  const volatile unsigned long long& answered = queries.answered;
  if (is_recent(answered)) return false;
  if (is_recent(atomicExch(&queries.asked, nanoseconds()))) {
    for (int poll = 0; poll < most_polls; poll++) {
      if (is_recent(answered)) return false;
    }
  }
  const unsigned long long start = nanoseconds();
  if (slot_at(signal, signal.gate).abandoned != 0) return true;
  atomicExch(&queries.answered, start);
  atomicExch(&queries.asked, 0);
  return false;
}

// Leaves the sums of this block's chunks in `state`. Once the gate has been opened without it, the memory may be gone.
__device__ void hash_chunks(BlockState& state, const DeviceJob& job, const Signal& signal, unsigned block,
                            unsigned blocks) {
  if (threadIdx.x < sizeof state.keys / sizeof state.keys[0])
    state.keys[threadIdx.x] = reinterpret_cast<const std::uint64_t*>(&global_keys)[threadIdx.x];
  if (threadIdx.x < part_count) state.sums[threadIdx.x] = 0;
  if (threadIdx.x == 0) state.abandoned = signal.gate != no_gate && is_abandoned(signal);
  __syncthreads();

  const Keys& keys = *reinterpret_cast<const Keys*>(state.keys);
  const unsigned lane = threadIdx.x % lanes_per_chunk;
  const unsigned team = 0xFU << (threadIdx.x % 32 - lane);
  const std::uint64_t chunks = chunks_in(job.bytes);
  const std::uint64_t end = state.abandoned ? 0 : chunks;
  const std::uint64_t stride = std::uint64_t{blocks} * blockDim.x / lanes_per_chunk;
  for (std::uint64_t chunk = (block * blockDim.x + threadIdx.x) / lanes_per_chunk; chunk < end; chunk += stride) {
    std::uint64_t shares = lane_share(keys, lane, job, chunk);
    shares += __shfl_xor_sync(team, shares, 1);
    shares += __shfl_xor_sync(team, shares, 2);
    if (lane == 0) atomicAdd(&state.sums[part_of(chunk, chunks)], weighted(chunk_hash(shares), chunk));
  }
  __syncthreads();
}

__device__ bool is_last_to_arrive(std::uint32_t slot, unsigned count) {
  __threadfence();
  const bool last = count == 1 || atomicInc(&accumulators[slot].arrived, count - 1) == count - 1;
  __threadfence();
  return last;
}

// The last of `count` callers lets the program's stream go on.
__device__ void open_gate(const Signal& signal, unsigned count) {
  if (signal.gate == no_gate || !is_last_to_arrive(signal.gate, count)) return;
  volatile Slot& slot = slot_at(signal, signal.gate);
  slot.gate = signal.value;
  __threadfence_system();
  slot.done = 1;
}

}  // namespace

// The grid's y picks the job.
extern "C" __global__ void __launch_bounds__(threads_per_block) cuaudit_digest(const DigestArguments arguments) {
  __shared__ BlockState state;
  const DeviceJob job = arguments.jobs[blockIdx.y];
  hash_chunks(state, job, arguments.signal, blockIdx.x, gridDim.x);
  if (threadIdx.x != 0) return;

  if (gridDim.x > 1) {
    Accumulator& accumulator = accumulators[job.slot];
    for (unsigned part = 0; part < part_count; part++) {
      if (state.sums[part] != 0) atomicAdd(&accumulator.sums[part], state.sums[part]);
    }
    if (!is_last_to_arrive(job.slot, gridDim.x)) return;
    for (unsigned part = 0; part < part_count; part++) state.sums[part] = atomicExch(&accumulator.sums[part], 0);
  }
  volatile Slot& slot = slot_at(arguments.signal, job.slot);
  for (unsigned part = 0; part < part_count; part++) slot.parts.sums[part] = state.sums[part];
  __threadfence_system();
  slot.done = 1;
  open_gate(arguments.signal, gridDim.y);
}

// One block for each row of a table.
extern "C" __global__ void __launch_bounds__(threads_per_row) cuaudit_digest_table(const TableArguments arguments) {
  __shared__ BlockState state;
  TableRow& row = reinterpret_cast<TableRow*>(arguments.rows)[blockIdx.x];
  const std::uint64_t bytes = row.bytes;
  hash_chunks(state, {row.address, bytes, bytes, 1, 0, 0, 0}, arguments.signal, 0, 1);
  if (threadIdx.x < part_count) {
    row.parts.sums[threadIdx.x] = state.sums[threadIdx.x];
    __threadfence_system();
  }
  __syncthreads();
  if (threadIdx.x == 0) open_gate(arguments.signal, gridDim.x);
}
