// Fails where there is no GPU, in calls that NVTX and Kokkos have named, and overruns heap blocks.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <nvtx3/nvToolsExt.h>

#include "../gpu/programs/kokkos_tools.h"

__global__ void work() {}

static void say(const char* label, std::uint32_t, std::uint64_t*) { std::printf("own tool: %s\n", label); }

int main(int, char** argv) {
  const std::string mode = argv[1];
  if (mode == "range") {
    std::printf("%d\n", nvtxRangePushA("<forward>"));
    work<<<1, 1>>>();
    std::printf("%d\n", nvtxRangePop());
  } else if (mode == "heap") {
    std::vector<float> values(100);  // mark: vector
    void* block = std::malloc(400);  // mark: block
    cudaMemcpy(nullptr, values.data(), 800, cudaMemcpyHostToDevice);
    cudaMemcpy(nullptr, block, 800, cudaMemcpyHostToDevice);
  } else {
    if (mode == "own_tool") Kokkos::Tools::Experimental::set_begin_parallel_for_callback(say);
    const LabelledKernel label("diffuse");
    work<<<1, 1>>>();
    if (mode == "kokkos") std::printf("%d\n", kokkos_tools.fences());
  }
}
