// All of cuaudit's kernels, as one module.
#include "core/probe/digest/digest_kernel.cuh"
#include "core/probe/summary/summary_kernel.cuh"
