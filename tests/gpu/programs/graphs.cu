// Graphs that are large, edited, ordered by their own nodes, or captured wrongly.
#include "runtime.h"

__global__ void add(float* sum, const float* term) { sum[thread_index()] += term[thread_index()]; }

FAULTY(download_overtakes_a_large_graph) {
  float *data = device_sequence(), *result = pinned_zeros();
  cudaStream_t producer = new_stream(), consumer = new_stream();
  cudaGraphExec_t graph = captured(producer, [&] {
    linger<<<1, 1, 0, producer>>>();
    for (int i = 0; i < 1000; i++) generate<<<blocks, threads, 0, producer>>>(data);
    twice<<<blocks, threads, 0, producer>>>(data);
  });
  cudaGraphLaunch(graph, producer);
  if (fixed) order(producer, consumer);
  cudaMemcpyAsync(result, data, bytes, down, consumer);  // expect: stream-race
  cudaDeviceSynchronize();
  return holds(result, 2);
}

// counted: 4096
CORRECT(graph_of_many_copies) {
  float *from = device_sequence(), *to = device_buffer();
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    for (int i = 0; i < count; i++) cudaMemcpyAsync(to + i, from + i, sizeof(float), across, stream);
  });
  cudaGraphLaunch(graph, stream);
  cudaStreamSynchronize(stream);
  return device_holds(to);
}

// verified: 8
CORRECT(copy_node_edited_between_launches) {
  float *data = device_sequence(), *result = pinned_zeros();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, result, data, bytes, down);
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  for (int round = 0; round < 4; round++) {
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
    float* next = device_sequence();
    cudaGraphExecMemcpyNodeSetParams1D(executable, node, result, next, bytes, down);
    cudaFree(data);
    data = next;
  }
  return holds(result);
}

CORRECT(one_graph_launched_on_two_streams) {
  float* data = device_sequence();
  cudaStream_t first = busy_stream(), second = new_stream();
  cudaGraphExec_t graph = captured(second, [&] { twice<<<blocks, threads, 0, second>>>(data); });
  float* result = pinned_zeros();
  cudaGraphLaunch(graph, first);
  cudaGraphLaunch(graph, second);
  cudaMemcpyAsync(result, data, bytes, down, second);
  cudaStreamSynchronize(second);
  return holds(result, 4);
}

FAULTY(captured_source_freed_before_the_launch) {
  float* data = device_buffer();
  Values sent = sequence();
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    cudaMemcpyAsync(data, sent.data(), bytes, up, stream);  // expect: use-after-free
  });
  if (!fixed) sent = Values();
  const Values next_owner(count, -1.0F);
  cudaGraphLaunch(graph, stream);
  cudaStreamSynchronize(stream);
  return device_holds(data) && next_owner[0] < 0;
}

// builds: default optimized shared
FAULTY(kernel_left_on_the_default_stream_during_a_capture) {
  float *sum = device_sequence(), *term = device_sequence();
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    twice<<<blocks, threads, 0, fixed ? stream : nullptr>>>(term);  // expect: uncaptured-launch
    add<<<blocks, threads, 0, stream>>>(sum, term);
  });
  cudaDeviceSynchronize();
  for (int round = 0; round < 2; round++) cudaGraphLaunch(graph, stream);
  cudaStreamSynchronize(stream);
  return device_holds(sum, 7);
}

CORRECT(input_generated_on_another_stream_during_a_capture) {
  float *sum = device_sequence(), *term = device_buffer();
  cudaStream_t stream = new_stream(), other = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    generate<<<blocks, threads, 0, other>>>(term);
    add<<<blocks, threads, 0, stream>>>(sum, term);
  });
  cudaStreamSynchronize(other);
  cudaGraphLaunch(graph, stream);
  cudaStreamSynchronize(stream);
  return device_holds(sum, 2);
}
