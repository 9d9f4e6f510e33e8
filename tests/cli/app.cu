// Does what its arguments say, in order. The tests hide every GPU from it, so each CUDA call fails.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void fill(int* data) { data[threadIdx.x] = 1; }

static int* data;

static void ignore() {
  cudaMalloc(&data, 64);  // mark: ignore
}

static void ignore_another() {
  cudaMallocManaged(&data, 128);  // mark: another
}

static void check() {
  if (cudaMalloc(&data, 256) != cudaSuccess) std::puts("no GPU");  // mark: check
}

static void launch() {
  fill<<<1, 16>>>(data);  // mark: launch
}

// Until the test makes a file named go.
static void linger() {
  std::puts("ready");
  std::fflush(stdout);
  alarm(60);
  while (access("go", F_OK) != 0) usleep(10000);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    const std::string step = argv[i];
    if (step == "ignore") ignore();
    if (step == "another") ignore_another();
    if (step == "check") check();
    if (step == "launch") launch();
    if (step == "linger") linger();
    if (step == "abort") std::abort();
    if (step == "fail") return 3;
    if (step == "daemonise" && fork() != 0) {
      std::getchar();
      return 0;
    }
  }
  return 0;
}
