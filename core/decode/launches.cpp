#include "core/decode/decoders.h"

namespace cuaudit::decode {

void configure_launch(Request& request, Dim3 grid, Dim3 block, Size shared, void* stream) {
  request.configuration = {grid, block, shared, stream};
}

void launch_configured(Request& request) {
  const Configuration& it = request.configuration;
  launch(request, nullptr, it.grid, it.block, nullptr, it.shared, it.stream);
}

void launch(Request& request, Pointer /*function*/, Dim3 grid, Dim3 block, Pointer /*arguments*/, Size shared,
            Pointer stream) {
  request.call.operation = Launch{.grid = grid, .block = block, .shared = shared};
  request.set_stream(stream);
}

void launch_extended(Request& request, const cudaLaunchConfig_t* it) {
  if (!is_readable(it)) return;
  launch(request, nullptr, {it->gridDim.x, it->gridDim.y, it->gridDim.z},
         {it->blockDim.x, it->blockDim.y, it->blockDim.z}, nullptr, it->dynamicSmemBytes, it->stream);
}

void driver_launch_cooperative(Request& request, void* function, Dim3 grid, Dim3 block, unsigned shared, Pointer stream,
                               void** parameters) {
  driver_launch(request, function, grid, block, shared, stream, parameters, nullptr);
}

void driver_launch(Request& request, void* function, Dim3 grid, Dim3 block, unsigned shared, Pointer stream,
                   void** parameters, void** extra) {
  launch(request, function, grid, block, parameters, shared, stream);
  request.kernel = {function, parameters, extra};
}

void driver_launch_extended(Request& request, const CUlaunchConfig* it, void* function, void** parameters,
                            void** extra) {
  if (it == nullptr) return;
  driver_launch(request, function, {it->gridDimX, it->gridDimY, it->gridDimZ},
                {it->blockDimX, it->blockDimY, it->blockDimZ}, it->sharedMemBytes, it->hStream, parameters, extra);
}

void launch_grid(Request& request, void* function, int width, int height) {
  driver_launch(request, function, {static_cast<unsigned>(width), static_cast<unsigned>(height)}, {}, 0, nullptr,
                nullptr, nullptr);
}

void graph_instantiate(Request& request, const Pointer* result, Pointer graph) {
  graph_update(request, request.result(result), graph);
}

void graph_update(Request& request, Pointer executable, Pointer graph) {
  graph_edit(request, executable);
  request.source_graph = handle_of(graph);
}

void graph_edit(Request& request, Pointer executable) { request.call.operation = GraphBuild{handle_of(executable)}; }

void graph_launch(Request& request, Pointer executable, Pointer stream) {
  request.call.operation = GraphLaunch{handle_of(executable)};
  request.set_stream(stream);
}

void graph_destroy(Request& request, Pointer executable) {
  request.call.operation = GraphDestroy{handle_of(executable)};
}

}  // namespace cuaudit::decode
