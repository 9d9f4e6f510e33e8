"""Numba's kernels on device, pinned, managed and implicitly copied arrays."""

# needs: numba numba_cuda
import numpy as np

# Some releases of numba-cuda still use this alias, which NumPy has removed.
np.row_stack = np.vstack

from numba import cuda  # noqa: E402


@cuda.jit
def add(out, values):
    i = cuda.grid(1)
    if i < out.size:
        out[i] += values[i]


size = 1 << 16
launch = (size // 256, 256)
values = np.arange(size, dtype=np.int64)
total = cuda.to_device(np.zeros_like(values))
add[launch](total, values)

stream = cuda.stream()
pinned = cuda.pinned_array_like(values)
pinned[:] = values
cuda.synchronize()
uploaded = cuda.to_device(pinned, stream=stream)
add[(*launch, stream)](total, uploaded)
total.copy_to_host(pinned, stream=stream)
stream.synchronize()

managed = cuda.managed_array(size, dtype=np.int64)
managed[:] = 1
add[launch](managed, total)
cuda.synchronize()
print(int(pinned.sum()), int(np.asarray(managed).sum()), int(total.copy_to_host().sum()))
