// Every kind of copy, between every kind of memory, is verified or at least counted.
#include "runtime.h"

__device__ float global_table[count];
__constant__ float constant_table[count];

// Pageable, pinned, registered, write-combined, managed, device and pooled memory, all zeros.
static std::vector<float*> buffer_of_each_kind() {
  std::vector<float*> buffers = {new float[count], pinned_zeros(), nullptr, nullptr, nullptr, device_buffer(), nullptr};
  buffers[2] = static_cast<float*>(std::aligned_alloc(4096, bytes));
  cudaHostRegister(buffers[2], bytes, cudaHostRegisterDefault);
  cudaHostAlloc(&buffers[3], bytes, cudaHostAllocWriteCombined);
  cudaMallocManaged(&buffers[4], bytes);
  cudaMallocAsync(&buffers[6], bytes, nullptr);
  for (int on_host = 0; on_host < 5; on_host++) std::fill_n(buffers[on_host], count, 0.0F);
  for (float* on_device : {buffers[5], buffers[6]}) cudaMemset(on_device, 0, bytes);
  cudaDeviceSynchronize();
  return buffers;
}

// Sends different values along each of the 42 routes, with one copy to set the source and one to read the result.
template <class Copy>
static bool copy_between_all_kinds(Copy copy) {
  const std::vector<float*> buffers = buffer_of_each_kind();
  Values sent(count), received(count);
  for (float* from : buffers) {
    for (float* to : buffers) {
      if (to == from) continue;
      std::fill(sent.begin(), sent.end(), sent[0] + 1);
      cudaMemcpy(from, sent.data(), bytes, cudaMemcpyDefault);
      cudaDeviceSynchronize();
      copy(to, from);
      cudaDeviceSynchronize();
      cudaMemcpy(received.data(), to, bytes, cudaMemcpyDefault);
      if (received != sent) return false;
    }
  }
  return true;
}

// verified: 126
CORRECT(plain_between_all_kinds) {
  return copy_between_all_kinds([](float* to, float* from) { cudaMemcpy(to, from, bytes, cudaMemcpyDefault); });
}

// verified: 126
CORRECT(async_between_all_kinds) {
  cudaStream_t stream = new_stream();
  return copy_between_all_kinds(
      [&](float* to, float* from) { cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream); });
}

// verified: 126
CORRECT(pitched_async_between_all_kinds) {
  cudaStream_t stream = new_stream();
  return copy_between_all_kinds([&](float* to, float* from) {
    cudaMemcpy2DAsync(to, bytes / 8, from, bytes / 8, bytes / 8, 8, cudaMemcpyDefault, stream);
  });
}

// verified: 20
CORRECT(odd_lengths_and_alignments) {
  constexpr size_t room = 9 << 20;
  std::vector<unsigned char> sent(room), received(room);
  for (size_t i = 0; i < room; i++) sent[i] = static_cast<unsigned char>(i * i >> 5);
  char* data = reinterpret_cast<char*>(device_buffer(room));
  size_t offset = 0;
  for (const size_t size : {1, 3, 17, 129, 241, 1025, 4097, 65537, (1 << 20) + 1, (8 << 20) + 5}) {
    offset++;
    cudaMemcpy(data + offset, &sent[2 * offset], size, up);
    cudaMemcpy(&received[3 * offset], data + offset, size, down);
    if (!std::equal(&sent[2 * offset], &sent[2 * offset + size], &received[3 * offset])) return false;
  }
  return true;
}

// verified: 3
CORRECT(planes_with_padding) {
  const Plane first = device_plane_sequence(), second = device_plane();
  cudaMemcpy2D(second.data, second.pitch, first.data, first.pitch, row_bytes, rows, across);
  return plane_holds(second);
}

// verified: 4
CORRECT(volumes) {
  const cudaPitchedPtr first = device_volume(), second = device_volume(), third = device_volume();
  cudaStream_t stream = new_stream();
  const cudaMemcpy3DParms upload = volume_copy(first, packed(pinned_sequence()), up),
                          move = volume_copy(second, first, across);
  cudaMemcpy3DAsync(&upload, stream);
  cudaMemcpy3DAsync(&move, stream);
  cudaMemcpy3DPeerParms peer{};
  peer.srcPtr = second;
  peer.dstPtr = third;
  peer.extent = volume_extent;
  cudaMemcpy3DPeerAsync(&peer, stream);
  cudaStreamSynchronize(stream);
  return volume_holds(third);
}

// verified: 5
CORRECT(symbols) {
  float *data = device_buffer(), *result = pinned_zeros();
  const Values values = sequence();
  cudaMemcpyToSymbol(constant_table, values.data(), bytes / 2);
  cudaMemcpyToSymbol(constant_table, &values[count / 2], bytes / 2, bytes / 2);
  cudaMemcpyFromSymbol(data, constant_table, bytes, 0, across);
  cudaMemcpyToSymbolAsync(global_table, data, bytes, 0, across);
  cudaMemcpyFromSymbolAsync(result, global_table, bytes, 0, down);
  cudaDeviceSynchronize();
  return holds(result);
}

// verified: 4
CORRECT(peer_copies_on_one_device) {
  float *first = device_sequence(), *second = device_buffer(), *third = device_buffer();
  cudaStream_t stream = new_stream();
  cudaMemcpyPeer(second, 0, first, 0, bytes);
  cudaDeviceSynchronize();
  cudaMemcpyPeerAsync(third, 0, second, 0, bytes, stream);
  cudaStreamSynchronize(stream);
  return device_holds(third);
}

// verified: 3
CORRECT(arrays) {
  cudaArray_t first = device_array(), second = device_array();
  cudaMemcpy2DToArray(first, 0, 0, sequence().data(), row_bytes, row_bytes, rows, up);
  cudaMemcpy2DArrayToArray(second, 0, 0, first, 0, 0, row_bytes, rows);
  return array_holds(second);
}

// counted: 2
CORRECT(arrays_async) {
  cudaArray_t array = device_array();
  float *values = pinned_sequence(), *result = pinned_zeros();
  cudaStream_t stream = new_stream();
  cudaMemcpy2DToArrayAsync(array, 0, 0, values, row_bytes, row_bytes, rows, up, stream);
  cudaMemcpy2DFromArrayAsync(result, row_bytes, array, 0, 0, row_bytes, rows, down, stream);
  cudaStreamSynchronize(stream);
  return holds(result, 1, plane_count);
}

// verified: 3
CORRECT(batch) {
  require(CUDART_VERSION >= 13000);
  float *data = device_buffer(), *values = pinned_sequence();
#if CUDART_VERSION >= 13000
  void* to[] = {data, data + count / 2};
  const void* from[] = {values, values + count / 2};
  size_t sizes[] = {bytes / 2, bytes / 2}, first_with_attributes = 0;
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first_with_attributes, 1, new_stream());
#endif
  cudaDeviceSynchronize();
  return holds(values) && device_holds(data);
}

// verified: 3
CORRECT(graph_of_one_copy) {
  float *data = device_buffer(), *values = pinned_sequence();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, data, values, bytes, up);
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  for (int launch = 0; launch < 2; launch++) cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  return device_holds(data);
}

// counted: 6
CORRECT(captured_round_trip) {
  float *data = device_buffer(), *values = pinned_sequence();
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    cudaMemcpyAsync(data, values, bytes, up, stream);
    twice<<<blocks, threads, 0, stream>>>(data);
    cudaMemcpyAsync(values, data, bytes, down, stream);
  });
  for (int launch = 0; launch < 3; launch++) cudaGraphLaunch(graph, stream);
  cudaStreamSynchronize(stream);
  return holds(values, 8);
}

// verified: 3
CORRECT(copy_beside_a_capture) {
  float *data = device_sequence(), *result = pinned_zeros(), *other = device_buffer();
  cudaStream_t capturing = new_stream(), running = new_stream();
  cudaGraphExec_t graph = captured(capturing, [&] {
    generate<<<blocks, threads, 0, capturing>>>(other);
    cudaMemcpyAsync(result, data, bytes, down, running);
  });
  cudaGraphLaunch(graph, capturing);
  cudaDeviceSynchronize();
  return holds(result) && device_holds(other);
}
