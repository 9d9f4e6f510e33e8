// The GPU's own time. clock64 will not do: it can go back when a kernel of any process faults.
#pragma once

__device__ inline long long nanoseconds() {
  long long now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  return now;
}
