"""CuPy's pools, streams, generated and raw kernels, cuBLAS and cuFFT."""

# needs: cupy
import cupy
import cupyx
import numpy as np

values = np.random.default_rng(0).integers(0, 100, (512, 512)).astype(np.float32)
matrix = cupy.asarray(values)
print(float((matrix @ matrix.T).get().sum()), float(cupy.sort(matrix.ravel())[1000]))
print(float(abs(cupy.fft.fft2(matrix).get()[1, 1])), float(matrix[::2, 3:9].get().sum()))

source = 'extern "C" __global__ void twice(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }'
twice = cupy.RawKernel(source, "twice")
staging = cupyx.empty_pinned(values.shape, values.dtype)
staging[:] = values
cupy.cuda.Device().synchronize()
with cupy.cuda.Stream(non_blocking=True) as stream:
    for _ in range(5):
        matrix.set(staging, stream=stream)
        twice((512,), (512,), (matrix,))
        matrix.copy().get(stream=stream, out=staging)
    stream.synchronize()
print(float(staging.sum()))
cupy.get_default_memory_pool().free_all_blocks()
