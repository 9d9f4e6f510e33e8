#include "core/probe/driver/graphs.h"

#include "core/decode/descriptors.h"
#include "core/probe/driver/driver.h"
#include "core/probe/driver/kernels.h"
#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {
namespace {

class GraphReader {
 public:
  GraphReader(const Driver& api, GraphBuild& build, int device) : api_(api), build_(build), device_(device) {}

  // False if anything in the graph is not understood.
  bool read(CUgraph graph) {
    std::size_t count = 0;
    if (api_.cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS) return false;
    std::vector<CUgraphNode> nodes(count);
    if (count != 0 && api_.cuGraphGetNodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return false;
    bool complete = true;
    for (CUgraphNode node : nodes) complete &= read(node);
    return complete;
  }

 private:
  bool read(CUgraphNode node) {
    CUgraphNodeType type{};
    if (api_.cuGraphNodeGetType(node, &type) != CUDA_SUCCESS) return false;
    switch (type) {
      case CU_GRAPH_NODE_TYPE_KERNEL:
        return read_kernel(node);
      case CU_GRAPH_NODE_TYPE_MEMCPY:
        return read_copy(node);
      case CU_GRAPH_NODE_TYPE_MEMSET:
        return read_fill(node);
      case CU_GRAPH_NODE_TYPE_MEM_ALLOC: {
        CUDA_MEM_ALLOC_NODE_PARAMS allocation{};
        if (api_.cuGraphMemAllocNodeGetParams(node, &allocation) != CUDA_SUCCESS) return false;
        build_.allocations.push_back({Address{allocation.dptr}, allocation.bytesize});
        return true;
      }
      case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return read_event(api_.cuGraphEventWaitNodeGetEvent, node, build_.awaited_events);
      case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return read_event(api_.cuGraphEventRecordNodeGetEvent, node, build_.recorded_events);
      case CU_GRAPH_NODE_TYPE_GRAPH: {
        CUgraph child = nullptr;
        return api_.cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS && read(child);
      }
      default:
        return type == CU_GRAPH_NODE_TYPE_EMPTY;
    }
  }

  static bool read_event(const DriverFunction<CUresult(CUgraphNode, CUevent*)>& ask, CUgraphNode node,
                         std::vector<Handle>& events) {
    CUevent event = nullptr;
    if (ask(node, &event) != CUDA_SUCCESS) return false;
    events.push_back(handle_of(event));
    return true;
  }

  bool read_kernel(CUgraphNode node) {
    CUDA_KERNEL_NODE_PARAMS it{};
    if (api_.cuGraphKernelNodeGetParams(node, &it) != CUDA_SUCCESS) return false;
    Launch& launch = build_.launches.emplace_back();
    launch.node = handle_of(node);
    launch.grid = {it.gridDimX, it.gridDimY, it.gridDimZ};
    launch.block = {it.blockDimX, it.blockDimY, it.blockDimZ};
    kernels_.describe(launch, {it.func != nullptr ? static_cast<void*>(it.func) : it.kern, it.kernelParams, it.extra},
                      device_);
    return launch.arguments_known;
  }

  bool read_copy(CUgraphNode node) {
    CUDA_MEMCPY3D it{};
    if (api_.cuGraphMemcpyNodeGetParams(node, &it) != CUDA_SUCCESS) return false;
    Copy copy = decode::copy_of(it);
    copy.node = handle_of(node);
    examine(copy.to);
    examine(copy.from);
    if (copy.shape.bytes() != 0) build_.copies.push_back(std::move(copy));
    return true;
  }

  bool read_fill(CUgraphNode node) {
    CUDA_MEMSET_NODE_PARAMS it{};
    if (api_.cuGraphMemsetNodeGetParams(node, &it) != CUDA_SUCCESS) return false;
    build_.fills.push_back(decode::fill_of(it, node));
    return true;
  }

  const Driver& api_;
  GraphBuild& build_;
  KernelReader kernels_;
  int device_;
};

}  // namespace

void read_graph(GraphBuild& build, Handle graph, int device) {
  if (const Driver* api = driver()) build.complete = GraphReader(*api, build, device).read(as_pointer<CUgraph>(graph));
}

void complete_edit(GraphBuild& edit, const KernelCall& kernel, int device) {
  for (Copy& copy : edit.copies) {
    examine(copy.to);
    examine(copy.from);
  }
  for (Launch& launch : edit.launches) {
    KernelReader().describe(launch, kernel, device);
    edit.complete &= launch.arguments_known;
  }
}

}  // namespace cuaudit::probe
