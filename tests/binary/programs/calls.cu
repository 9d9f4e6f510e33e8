// Every way of treating a status. A comment "=> VERDICT" marks each call that the scan must list, and no other.
// "a|b" accepts either. The kernel follows the verdict of a launch.
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#define APART __attribute__((noinline)) static
#define CHECK(call)                                        \
  do {                                                     \
    cudaError_t status = (call);                           \
    if (status != cudaSuccess) {                           \
      fprintf(stderr, "%s\n", cudaGetErrorString(status)); \
      exit(1);                                             \
    }                                                      \
  } while (0)

int* device;
int host[4];
volatile int knob = 1;
cudaError_t remembered;

__global__ void plain(int* data) { *data = 1; }

namespace kernels {
template <class T>
__global__ void fill(T* data, T value) {
  *data = value;
}
}  // namespace kernels

APART void ignored_in_a_row() {
  cudaMalloc(&device, sizeof host);  // => ignored
  cudaMemset(device, 0, 4);          // => ignored
  printf("%.0d", 0 * knob);
  cudaDeviceSynchronize();  // => ignored
  knob = knob > 0;
  cudaDeviceSynchronize();  // => ignored
}

APART void ignored_as_tail_call() {
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);  // => ignored
}

APART bool ignored_before_a_byte_result(int value) {
  cudaFree(device);  // => ignored
  return value > knob;
}

APART float ignored_before_a_float_result(float value) {
  cudaFree(device);  // => ignored
  return value;
}

APART void ignored_in_a_loop() {
  for (int i = 0; i < knob; i++) cudaMemset(device, i, 4);  // => ignored
}

APART void overwritten() {
  std::vector<int> data(knob);
  int* scratch = nullptr;
  cudaError_t status = cudaMalloc(&scratch, 4);                          // => ignored
  status = cudaMemcpy(scratch, data.data(), 4, cudaMemcpyHostToDevice);  // => read
  if (status != cudaSuccess) abort();
}

static void release_build_check(cudaError_t, const char*, int) {}

APART void given_to_an_empty_check() {
  release_build_check(cudaMemset(device, 0, 4), __FILE__, __LINE__);  // => ignored
  knob = rand() >= 0;
}

APART void checked_by_macro() {
  CHECK(cudaMalloc(&device, sizeof host));  // => read
  CHECK(cudaDeviceSynchronize());           // => read
}

APART void throw_on_error(const char* what, const cudaError_t& status) {
  if (status != cudaSuccess) throw std::runtime_error(what);
}

APART void many_arguments(int, int, int, int, int, int, cudaError_t seventh) { CHECK(seventh); }

APART void checked_by_helpers() {
  throw_on_error("fill", cudaMemset(device, 0, 4));       // => read
  many_arguments(knob, 2, 3, 4, 5, 6, cudaFree(device));  // => read
  printf("%.0d", cudaDeviceSynchronize());                // => read
}

APART void bump() { knob = 1; }

APART void may_throw() {
  if (knob == 2) throw std::runtime_error("two");
}

APART void checked_only_in_a_handler() {
  const cudaError_t early = cudaMemset(device, 0, 4);  // => read
  try {
    cudaMemset(device, 1, 4);  // => ignored
    may_throw();
  } catch (const std::exception&) {
    CHECK(early);
  }
}

APART void checked_later() {
  const cudaError_t first = cudaMemset(device, 0, 4);  // => read
  const cudaError_t second = cudaFree(device);         // => read
  bump();
  if (first != cudaSuccess || second != cudaSuccess) abort();
}

APART void checked_from_an_array() {
  cudaError_t statuses[2] = {};
  statuses[1] = cudaFree(device);  // => read|unknown
  CHECK(statuses[knob]);
}

struct Job {
  long id = 0;
  cudaError_t status = cudaSuccess;
};

APART void check_job(const Job* job) { CHECK(job->status); }

APART void checked_through_a_struct() {
  Job job;
  const Job* pointer = &job;
  job.status = cudaFree(device);  // => read|unknown
  check_job(pointer);
  job.status = cudaSuccess;
}

APART cudaError_t returned_and_checked() {
  return cudaMemset(device, 0, 4);  // => read
}

APART cudaError_t returned_and_dropped() {
  return cudaMemset(device, 1, 4);  // => ignored
}

APART void stored_in_a_global() {
  remembered = cudaDeviceSynchronize();  // => unknown
}

APART void check_last_error() {
  CHECK(cudaGetLastError());  // => read
}

APART void driver_call_leaves_no_last_error() {
  cuMemFree(0);  // => ignored
  check_last_error();
}

APART void launch_then_only_wait() {
  plain<<<1, 1>>>(device);         // => ignored plain(int*)
  CHECK(cudaDeviceSynchronize());  // => read
}

APART void launch_as_tail_call() {
  plain<<<1, knob>>>(device);  // => ignored plain(int*)
}

APART void launch_then_peek() {
  kernels::fill<<<1, 1>>>(device, 7);  // => read void kernels::fill<int>(int*, int)
  CHECK(cudaPeekAtLastError());        // => read
}

APART void launch_then_helper() {
  plain<<<2, 1>>>(device);  // => read plain(int*)
  check_last_error();
}

APART void launch_checked_by_caller() {
  plain<<<3, 1>>>(device);  // => read plain(int*)
}

APART void launch_cleared_before_the_check() {
  plain<<<4, 1>>>(device);  // => ignored plain(int*)
  cudaGetLastError();
  check_last_error();
}

// Named like an API, and with C linkage.
extern "C" __attribute__((noinline)) void cudaClearError() { cudaGetLastError(); }

#define ALONE(statement) \
  statement;             \
  cudaClearError()

extern "C" void run_all() {
  ALONE(ignored_in_a_row());
  ALONE(ignored_as_tail_call());
  ALONE(knob = ignored_before_a_byte_result(knob + 1));
  ALONE(knob = ignored_before_a_float_result(knob));
  ALONE(ignored_in_a_loop());
  ALONE(overwritten());
  ALONE(given_to_an_empty_check());
  ALONE(checked_by_macro());
  ALONE(checked_by_helpers());
  ALONE(checked_only_in_a_handler());
  ALONE(checked_later());
  ALONE(checked_from_an_array());
  ALONE(checked_through_a_struct());
  ALONE(CHECK(returned_and_checked()));
  ALONE(returned_and_dropped());
  ALONE(stored_in_a_global());
  ALONE(driver_call_leaves_no_last_error());
  ALONE(launch_then_only_wait());
  ALONE(launch_as_tail_call());
  ALONE(launch_then_peek());
  ALONE(launch_then_helper());
  ALONE(launch_checked_by_caller(); check_last_error());
  ALONE(launch_cleared_before_the_check());
  bump();
}

int main() { run_all(); }
