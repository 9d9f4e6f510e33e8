// Carries out one lane of a plan on the GPU.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#include "../programs/kernel_gate.h"
#include "plan.h"

// One for each lane. An argument has no extent, so a kernel given part of a shared one might write all of it.
using Symbol = Word[max_rows * columns];
__device__ Symbol first_symbol, second_symbol, third_symbol;
Symbol* const symbols[max_lanes] = {&first_symbol, &second_symbol, &third_symbol};

__global__ void mix(Word* to, const Word* from, Word salt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = to[i] * 2654435761U + from[i] + salt;
}

__global__ void mix_slice(Word* slice, Word salt) { slice[blockIdx.x * blockDim.x + threadIdx.x] *= salt; }

struct LaneResult {
  Word digest = 0;  // of every status and every buffer's final contents
  int failed_calls = 0;
  int wrong_buffers = 0;  // by the generator's model
};

class LaneExecutor {
 public:
  LaneExecutor(const Lane& lane, int index) : lane_(lane), symbol_(*symbols[index]) {
    for (int i = 0; i < lane.streams; i++) {
      if (is_created(i)) note(cudaStreamCreateWithFlags(&streams_[i], i % 2 == 0 ? cudaStreamNonBlocking : 0));
    }
    note(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    for (int buffer = 0; buffer < buffers_per_lane; buffer++) note(allocate(lane.buffers[buffer], buffers_[buffer]));
    note(cudaStreamSynchronize(nullptr));
  }

  void perform(const Step& step) { note(dispatch(step)); }

  LaneResult finish() {
    note(cudaDeviceSynchronize());
    for (int buffer = 0; buffer < buffers_per_lane; buffer++) note(release(lane_.buffers[buffer], buffers_[buffer]));
    note(cudaEventDestroy(event_));
    for (int i = 0; i < lane_.streams; i++) {
      if (is_created(i)) note(cudaStreamDestroy(streams_[i]));
    }
    note(cudaGetLastError());
    return result_;
  }

 private:
  static constexpr size_t pitch = columns * sizeof(Word), page = 4096;

  static bool is_created(int stream) { return stream != 0 && stream != few_streams - 1; }

  void absorb(Word word) { result_.digest = mixed(result_.digest, word, 1); }

  void note(cudaError_t status) {
    absorb(status);
    if (status != cudaSuccess && result_.failed_calls++ == 0) std::fprintf(stderr, "%s\n", cudaGetErrorName(status));
  }

  cudaError_t allocate(Memory memory, Word*& words) {
    const size_t size = lane_.rows * pitch;
    switch (memory) {
      case Memory::pageable:
        words = static_cast<Word*>(std::malloc(size));
        return cudaSuccess;
      case Memory::pinned:
        return cudaMallocHost(&words, size);
      case Memory::registered:
        words = static_cast<Word*>(std::aligned_alloc(page, (size + page - 1) / page * page));
        return cudaHostRegister(words, size, cudaHostRegisterMapped);
      case Memory::managed:
        return cudaMallocManaged(&words, size);
      case Memory::device:
        return cudaMalloc(&words, size);
      case Memory::pooled:
        return cudaMallocAsync(&words, size, nullptr);
      case Memory::symbol:
        return cudaGetSymbolAddress(reinterpret_cast<void**>(&words), symbol_);
      default:
        const cudaChannelFormatDesc format = cudaCreateChannelDesc<Word>();
        return cudaMallocArray(&array_, &format, columns, lane_.rows);
    }
  }

  cudaError_t release(Memory memory, Word* words) {
    switch (memory) {
      case Memory::registered:
        note(cudaHostUnregister(words));
        [[fallthrough]];
      case Memory::pageable:
        std::free(words);
        [[fallthrough]];
      case Memory::symbol:
        return cudaSuccess;
      case Memory::pinned:
        return cudaFreeHost(words);
      case Memory::pooled:
        return cudaFreeAsync(words, nullptr);
      case Memory::array:
        return cudaFreeArray(array_);
      default:
        return cudaFree(words);
    }
  }

  cudaError_t dispatch(const Step& step) {
    cudaStream_t stream = streams_[step.stream];
    switch (step.action) {
      case Action::scribble:
        scribble(buffers_[step.to], lane_.words(), step.value);
        return cudaSuccess;
      case Action::check: {
        const Word found = digest(buffers_[step.from], lane_.words());
        absorb(found);
        result_.wrong_buffers += found != step.value;
        return cudaSuccess;
      }
      case Action::copy:
        return step.gate == Gate::none ? copy(step, stream) : gated_copy(step, stream);
      case Action::fill:
        return cudaMemsetAsync(target(step), step.value, step.region.width * sizeof(Word), stream);
      case Action::mix:
        return launch_mix(step, stream);
      case Action::mix_slice:
        mix_slice<<<step.region.width / columns, columns, 0, stream>>>(target(step), step.value);
        return cudaGetLastError();
      case Action::graph:
        return launch_graph(step, stream);
      case Action::host_function: {
        const cudaHostFn_t nothing = [](void*) {};
        return cudaLaunchHostFunc(stream, nothing, nullptr);
      }
      case Action::order:
        note(cudaEventRecord(event_, streams_[step.other_stream]));
        return cudaStreamWaitEvent(stream, event_);
      case Action::synchronize_stream:
        return cudaStreamSynchronize(stream);
      case Action::synchronize_event:
        note(cudaEventRecord(event_, stream));
        return cudaEventSynchronize(event_);
      case Action::poll_stream:
        for (;;) {
          if (const cudaError_t status = cudaStreamQuery(stream); status != cudaErrorNotReady) return status;
        }
      default:
        return cudaDeviceSynchronize();
    }
  }

  Word* target(const Step& step) const { return buffers_[step.to] + step.region.to_offset; }
  Word* source(const Step& step) const { return buffers_[step.from] + step.region.from_offset; }

  cudaError_t launch_mix(const Step& step, cudaStream_t stream) {
    mix<<<lane_.rows, columns, 0, stream>>>(buffers_[step.to], buffers_[step.from], step.value);
    return cudaGetLastError();
  }

  cudaError_t launch_graph(const Step& step, cudaStream_t stream) {
    cudaStream_t capturing = streams_[non_blocking_stream];
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    const cudaMemcpy3DParms parameters = volume(step);
    note(cudaStreamBeginCapture(capturing, cudaStreamCaptureModeGlobal));
    note(cudaMemcpy3DAsync(&parameters, capturing));
    note(launch_mix(step, capturing));
    note(cudaStreamEndCapture(capturing, &graph));
    note(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    note(cudaGraphLaunch(executable, stream));
    note(cudaGraphExecDestroy(executable));
    return cudaGraphDestroy(graph);
  }

  // An even number of rows is copied as two planes.
  cudaMemcpy3DParms volume(const Step& step) const {
    const size_t width = step.region.width * sizeof(Word), depth = 2 - step.region.height % 2;
    const size_t height = step.region.height / depth;
    cudaMemcpy3DParms parameters{};
    parameters.dstPtr = {target(step), pitch, width, height};
    parameters.srcPtr = {source(step), pitch, width, height};
    parameters.extent = {width, height, depth};
    parameters.kind = cudaMemcpyDefault;
    return parameters;
  }

  cudaError_t copy(const Step& step, cudaStream_t stream) {
    constexpr cudaMemcpyKind kind = cudaMemcpyDefault;
    const size_t width = step.region.width * sizeof(Word), height = step.region.height;
    const bool into = step.api == Api::to_symbol || step.api == Api::to_array;
    const size_t offset = into ? step.region.to_offset : step.region.from_offset;
    const size_t x = offset % columns * sizeof(Word), y = offset / columns;
    const size_t in_symbol = offset * sizeof(Word);
    Word *to = target(step), *from = source(step);
    switch (step.api) {
      case Api::linear:
        return step.async ? cudaMemcpyAsync(to, from, width, kind, stream) : cudaMemcpy(to, from, width, kind);
      case Api::pitched:
        return step.async ? cudaMemcpy2DAsync(to, pitch, from, pitch, width, height, kind, stream)
                          : cudaMemcpy2D(to, pitch, from, pitch, width, height, kind);
      case Api::volume: {
        const cudaMemcpy3DParms parameters = volume(step);
        return step.async ? cudaMemcpy3DAsync(&parameters, stream) : cudaMemcpy3D(&parameters);
      }
      case Api::peer:
        return step.async ? cudaMemcpyPeerAsync(to, 0, from, 0, width, stream) : cudaMemcpyPeer(to, 0, from, 0, width);
      case Api::to_symbol:
        return step.async ? cudaMemcpyToSymbolAsync(symbol_, from, width, in_symbol, kind, stream)
                          : cudaMemcpyToSymbol(symbol_, from, width, in_symbol, kind);
      case Api::from_symbol:
        return step.async ? cudaMemcpyFromSymbolAsync(to, symbol_, width, in_symbol, kind, stream)
                          : cudaMemcpyFromSymbol(to, symbol_, width, in_symbol, kind);
      case Api::to_array:
        return step.async ? cudaMemcpy2DToArrayAsync(array_, x, y, from, pitch, width, height, kind, stream)
                          : cudaMemcpy2DToArray(array_, x, y, from, pitch, width, height, kind);
      default:
        return step.async ? cudaMemcpy2DFromArrayAsync(to, pitch, array_, x, y, width, height, kind, stream)
                          : cudaMemcpy2DFromArray(to, pitch, array_, x, y, width, height, kind);
    }
  }

  cudaError_t gated_copy(const Step& step, cudaStream_t stream) {
    static KernelGate gate;  // one thread at a time makes such a copy
    note(step.gate == Gate::ahead ? gate.close(stream) : gate.fill_gpu());
    note(copy(step, stream));
    if (step.gate == Gate::fills_gpu) note(cudaStreamSynchronize(stream));
    return gate.open();
  }

  const Lane& lane_;
  Symbol& symbol_;
  Word* buffers_[buffers_per_lane] = {};
  cudaArray_t array_ = nullptr;
  cudaStream_t streams_[many_streams] = {nullptr, nullptr, nullptr, cudaStreamPerThread};
  cudaEvent_t event_ = nullptr;
  LaneResult result_;
};
