// One entry of a kernel's trace, as the patches write it on the GPU.
#pragma once

#include <cstdint>

namespace cuaudit::trace {

enum class Step : std::uint8_t {
  read,
  write,
  atomic,
  async_write,      // cp.async to shared memory, which ends at a time that the trace does not show
  block_barrier,    // `address` is the number of threads that it waits for, or 0 for the whole block
  warp_barrier,     // __syncwarp or a shuffle; `address` has a bit for each lane that it waits for
  cluster_barrier,  // the arrival
  split_barrier,    // any operation on a cuda::barrier; `address` is the barrier's
};

// A record is written just before its instruction runs, so one thread's records are in program order, and all arrivals
// at a barrier come before any access that follows it. An access has a record for each thread. A barrier has one for
// all the lanes of a warp that arrive together: `thread` is one of them, and `value` has a bit for each.
struct Record {
  std::uint64_t address;      // in shared memory, the offset within the block's
  std::uint64_t value;        // that is stored, or read from global memory; sixteen bytes are folded into eight
  std::uint32_t instruction;  // the low half of its address
  std::uint32_t block;        // x varies fastest
  std::uint16_t thread;       // within the block; x varies fastest
  std::uint16_t used;         // a bit for each byte of a read that the kernel uses, and for each of any other access
  Step step;
  std::uint8_t size;  // 1, 2, 4, 8 or 16, and the address is a multiple of it
  bool shared;
  bool silent;  // a write of the value that was there already
};

}  // namespace cuaudit::trace
