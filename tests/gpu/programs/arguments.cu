// host-pointer-in-kernel, shallow-copy and wrong-device.
#include "runtime.h"

struct View {
  int size;
  float* data;
};

struct Polymorphic {
  float factor = 2;
  virtual ~Polymorphic() = default;
};

__constant__ View constant_view;

__global__ void twice_view(View view) { view.data[thread_index()] *= 2; }

__global__ void twice_rows(float** table) { table[blockIdx.x][threadIdx.x] *= 2; }

__global__ void twice_constant_view() { constant_view.data[thread_index()] *= 2; }

__global__ void scale_by_member(float* data, const Polymorphic* by) { data[thread_index()] *= by->factor; }

__global__ void twice_and_maybe_count(float* data, int* counter, bool counting) {
  data[thread_index()] *= 2;
  if (counting) atomicAdd(counter, 1);
}

static void require_separate_address_spaces() { require(device_attribute(cudaDevAttrPageableMemoryAccess) == 0); }

FAULTY(stack_array_as_argument) {
  require_separate_address_spaces();
  float local[count] = {}, *data = device_buffer();
  generate<<<blocks, threads>>>(fixed ? data : local);  // expect: host-pointer-in-kernel
  return cudaDeviceSynchronize() == cudaSuccess && device_holds(data);
}

FAULTY(host_pointer_not_used_yet) {
  require_separate_address_spaces();
  float* data = device_sequence();
  int on_host = 0, *counter = fixed ? nullptr : &on_host;
  twice_and_maybe_count<<<blocks, threads>>>(data, counter, false);  // expect: host-pointer-in-kernel
  return device_holds(data, 2);
}

// bug-reports: "looks like a host pointer"
FAULTY(host_pointer_in_struct_argument) {
  require_separate_address_spaces();
  Values values = sequence();
  float* data = device_sequence();
  twice_view<<<blocks, threads>>>({count, fixed ? data : values.data()});  // expect: kernel-fault
  return device_holds(data, 2);
}

CORRECT(mapped_and_managed_arguments) {
  float *mapped = pinned_sequence(), *managed = nullptr;
  Values registered = sequence();
  cudaMallocManaged(&managed, bytes);
  number(managed);
  cudaHostRegister(registered.data(), bytes, cudaHostRegisterMapped);
  for (float* data : {mapped, managed, registered.data()}) twice<<<blocks, threads>>>(data);
  cudaDeviceSynchronize();
  cudaHostUnregister(registered.data());
  return holds(mapped, 2) && holds(managed, 2) && holds(registered.data(), 2);
}

CORRECT(pageable_argument_with_hmm) {
  require(device_attribute(cudaDevAttrPageableMemoryAccess) == 1);
  Values values = sequence();
  twice<<<blocks, threads>>>(values.data());
  return cudaDeviceSynchronize() == cudaSuccess && holds(values.data(), 2);
}

FAULTY(table_of_host_rows) {
  require_separate_address_spaces();
  Values values = sequence();
  float *data = device_sequence(), *table[blocks], **device_table = nullptr;
  for (int row = 0; row < blocks; row++) table[row] = (fixed ? data : values.data()) + row * threads;
  cudaMalloc(&device_table, sizeof table);
  cudaMemcpyAsync(device_table, table, sizeof table, up);  // expect: shallow-copy
  twice_rows<<<blocks, threads>>>(device_table);
  return device_holds(data, 2);
}

FAULTY(host_pointer_in_a_symbol) {
  require_separate_address_spaces();
  Values values = sequence();
  float* data = device_sequence();
  const View view{count, fixed ? data : values.data()};
  cudaMemcpyToSymbol(constant_view, &view, sizeof view);  // expect: shallow-copy
  twice_constant_view<<<blocks, threads>>>();
  return device_holds(data, 2);
}

// verified: 3
CORRECT(virtual_table_pointer) {
  float* data = device_sequence();
  Polymorphic object, *device_object = nullptr;
  cudaMalloc(&device_object, sizeof object);
  cudaMemcpy(device_object, &object, sizeof object, up);
  scale_by_member<<<blocks, threads>>>(data, device_object);
  return device_holds(data, 2);
}

static void require_two_gpus() {
  int devices = 0;
  require(cudaGetDeviceCount(&devices) == cudaSuccess && devices > 1);
}

FAULTY(buffer_of_the_other_gpu) {
  require_two_gpus();
  float* data = device_sequence();
  cudaSetDevice(fixed ? 0 : 1);
  twice<<<blocks, threads>>>(data);  // expect: wrong-device
  return cudaDeviceSynchronize() == cudaSuccess && device_holds(data, 2);
}

CORRECT(peer_and_managed_memory_on_the_other_gpu) {
  require_two_gpus();
  float *data = device_sequence(), *managed = nullptr;
  cudaMallocManaged(&managed, bytes);
  cudaSetDevice(1);
  generate<<<blocks, threads>>>(managed);
  require(cudaDeviceEnablePeerAccess(0, 0) == cudaSuccess);
  twice<<<blocks, threads>>>(data);
  return cudaDeviceSynchronize() == cudaSuccess && holds(managed) && device_holds(data, 2);
}
