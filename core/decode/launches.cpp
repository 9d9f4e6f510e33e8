#include <span>
#include "core/decode/decoders.h"
#include "core/decode/descriptors.h"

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
  if (!is_readable(it->attrs, it->numAttrs)) return;
  for (const cudaLaunchAttribute& attribute : std::span(it->attrs, it->numAttrs)) {
    if (attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization)
      std::get<Launch>(request.call.operation).overlaps_previous =
          attribute.val.programmaticStreamSerializationAllowed != 0;
  }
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
  // The values of these two attributes begin with an event. CUDA 12.0's header lacks the second.
  constexpr int launch_completion_event = 12;
  if (!is_readable(it->attrs, it->numAttrs)) return;
  for (const CUlaunchAttribute& attribute : std::span(it->attrs, it->numAttrs)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      std::get<Launch>(request.call.operation).overlaps_previous =
          attribute.value.programmaticStreamSerializationAllowed != 0;
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT &&
        static_cast<int>(attribute.id) != launch_completion_event)
      continue;
    std::get<Launch>(request.call.operation).events.push_back(handle_of(attribute.value.programmaticEvent.event));
  }
}

void launch_grid(Request& request, void* function, int width, int height) {
  driver_launch(request, function, {static_cast<unsigned>(width), static_cast<unsigned>(height)}, {}, 0, nullptr,
                nullptr, nullptr);
}

void graph_instantiate(Request& request, const Pointer* result, Pointer graph) {
  graph_update(request, request.result(result), graph);
}

void graph_update(Request& request, Pointer executable, Pointer graph) {
  request.call.operation = GraphBuild{handle_of(executable)};
  request.source_graph = handle_of(graph);
}

void graph_edit(Request& request, Pointer executable) {
  request.call.operation = GraphBuild{.graph = handle_of(executable), .edits = true};
}

void edit_kernel_node(Request& request, Pointer executable, Pointer node, const CUDA_KERNEL_NODE_PARAMS* it) {
  if (!is_readable(it)) return graph_edit(request, executable);
  const Launch launch{.grid = {it->gridDimX, it->gridDimY, it->gridDimZ},
                      .block = {it->blockDimX, it->blockDimY, it->blockDimZ},
                      .node = handle_of(node)};
  request.call.operation =
      GraphBuild{.graph = handle_of(executable), .launches = {launch}, .complete = true, .edits = true};
  request.kernel = {it->func != nullptr ? static_cast<void*>(it->func) : it->kern, it->kernelParams, it->extra};
}

void edit_copy_node(Request& request, Pointer executable, Pointer node, const CUDA_MEMCPY3D* it) {
  if (!is_readable(it)) return graph_edit(request, executable);
  Copy copy = copy_of(*it);
  copy.node = handle_of(node);
  request.call.operation =
      GraphBuild{.graph = handle_of(executable), .copies = {copy}, .complete = true, .edits = true};
}

void edit_fill_node(Request& request, Pointer executable, Pointer node, const CUDA_MEMSET_NODE_PARAMS* it) {
  if (!is_readable(it)) return graph_edit(request, executable);
  request.call.operation =
      GraphBuild{.graph = handle_of(executable), .fills = {fill_of(*it, node)}, .complete = true, .edits = true};
}

void graph_launch(Request& request, Pointer executable, Pointer stream) {
  request.call.operation = GraphLaunch{handle_of(executable)};
  request.set_stream(stream);
}

void graph_destroy(Request& request, Pointer executable) {
  request.call.operation = GraphDestroy{handle_of(executable)};
}

}  // namespace cuaudit::decode
