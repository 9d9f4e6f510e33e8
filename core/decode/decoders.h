// The decoders that model/apis.def names. After the request, each takes the API's own parameters, or the first few.
//
// A wrapper forwards those and six more words, so a runtime decoder may leave out trailing words but no struct.
#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <array>

#include "core/decode/request.h"
#include "core/platform/host_memory.h"

namespace cuaudit::decode {

using Pointer = const void*;
using Size = std::size_t;
using Kind = int;  // cudaMemcpyKind, which may hold any value
using IpcHandle = std::array<char, 64>;

inline void nothing(Request& /*request*/) {}

// The runtime may refuse a call before it reads a description, so a bad pointer to one may be harmless without cuaudit.
template <class Description>
bool is_readable(const Description* first, Size count = 1) {
  const Address start = address_of(first);
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a batch is described by arrays of pointers
  return platform::is_readable({start, times(count, sizeof(Description))}, platform::describe_host_pointer(start));
}

// The same API with a stream as one more parameter.
template <auto decoder>
struct Queued;
template <class... Parameters, void (*decoder)(Request&, Parameters...)>
struct Queued<decoder> {
  static void decode(Request& request, Parameters... arguments, Pointer stream) {
    decoder(request, arguments...);
    request.set_stream(stream);
  }
};
template <auto decoder>
inline constexpr auto queued = &Queued<decoder>::decode;

// memory.cpp
void device_alloc(Request& request, const Pointer* result, Size bytes);
void pitched_alloc(Request& request, const Pointer* result, const Size* pitch, Size width, Size height);
void alloc_3d(Request& request, const cudaPitchedPtr* result, cudaExtent extent);
void managed_alloc(Request& request, const Pointer* result, Size bytes);
void pinned_alloc(Request& request, const Pointer* result, Size bytes);
void flagged_pinned_alloc(Request& request, const Pointer* result, Size bytes, unsigned flags);
void pooled_alloc(Request& request, const Pointer* result, Size bytes, Pointer stream);
void alloc_from_pool(Request& request, const Pointer* result, Size bytes, Pointer pool, Pointer stream);
void array_alloc(Request& request, const Pointer* result);
void array_alloc_3d(Request& request, const Pointer* result, Pointer format, cudaExtent extent);
void host_register(Request& request, Pointer start, Size bytes);
void map_memory(Request& request, Pointer start, Size bytes);
void ipc_open(Request& request, const Pointer* result, IpcHandle handle);
void import_pointer(Request& request, const Pointer* result);
void symbol_address(Request& request, const Pointer* result);
void module_global(Request& request, const Pointer* result, const Size* bytes);
void export_pointer(Request& request, Pointer handle, Pointer pointer);
void export_to_adapter(Request& request, Pointer value, int attribute, Pointer pointer);
void context_flags(Request& request, unsigned flags);
void device_free(Request& request, Pointer pointer);
void pinned_free(Request& request, Pointer pointer);
void pooled_free(Request& request, Pointer pointer, Pointer stream);
void array_free(Request& request, Pointer array);
void host_unregister(Request& request, Pointer pointer);
void ipc_close(Request& request, Pointer pointer);
void unmap_memory(Request& request, Pointer start, Size bytes);
void device_reset(Request& request);
void context_destroy(Request& request, Pointer context);
void primary_context_reset(Request& request, int device);
void module_unload(Request& request);

// copies.cpp
void copy(Request& request, Pointer to, Pointer from, Size bytes, Kind kind);
void copy_2d(Request& request, Pointer to, Size to_pitch, Pointer from, Size from_pitch, Size width, Size height,
             Kind kind);
void copy_3d(Request& request, const cudaMemcpy3DParms* it);
void copy_peer(Request& request, Pointer to, int to_device, Pointer from, int from_device, Size bytes);
void copy_3d_peer(Request& request, const cudaMemcpy3DPeerParms* it);
void copy_to_symbol(Request& request, Pointer symbol, Pointer from, Size bytes, Size offset, Kind kind);
void copy_from_symbol(Request& request, Pointer to, Pointer symbol, Size bytes, Size offset, Kind kind);
void copy_to_array(Request& request, Pointer array, Size x, Size y, Pointer from, Size bytes, Kind kind);
void copy_from_array(Request& request, Pointer to, Pointer array, Size x, Size y, Size bytes, Kind kind);
void copy_between_arrays(Request& request, Pointer to, Size to_x, Size to_y, Pointer from, Size from_x, Size from_y,
                         Size bytes);
void copy_2d_to_array(Request& request, Pointer array, Size x, Size y, Pointer from, Size pitch, Size width,
                      Size height, Kind kind);
void copy_2d_from_array(Request& request, Pointer to, Size pitch, Pointer array, Size x, Size y, Size width,
                        Size height, Kind kind);
void copy_2d_between_arrays(Request& request, Pointer to, Size to_x, Size to_y, Pointer from, Size from_x, Size from_y,
                            Size width, Size height);
void copy_unified(Request& request, Pointer to, Pointer from, Size bytes);
void copy_to_device(Request& request, Pointer to, Pointer from, Size bytes);
void copy_to_host(Request& request, Pointer to, Pointer from, Size bytes);
void copy_on_device(Request& request, Pointer to, Pointer from, Size bytes);
void copy_between_contexts(Request& request, Pointer to, Pointer to_context, Pointer from, Pointer from_context,
                           Size bytes);
void driver_copy_2d(Request& request, const CUDA_MEMCPY2D* it);
void driver_copy_3d(Request& request, const CUDA_MEMCPY3D* it);
void driver_copy_3d_peer(Request& request, const CUDA_MEMCPY3D_PEER* it);
void driver_copy_to_array(Request& request, Pointer array, Size offset, Pointer from, Size bytes);
void driver_copy_from_array(Request& request, Pointer to, Pointer array, Size offset, Size bytes);
void driver_copy_between_arrays(Request& request, Pointer to, Size to_offset, Pointer from, Size from_offset,
                                Size bytes);

// batches.cpp. The runtime's and the driver's structs have one layout, which CUDA 12.0's headers lack.
struct BatchAttributes;
struct BatchCopy3d;
void copy_batch(Request& request, const Pointer* to, const Pointer* from, const Size* bytes, Size count,
                const BatchAttributes* attributes, const Size* indices, Size attribute_count, Pointer stream,
                Pointer old_stream);
void copy_batch_3d(Request& request, Size count, const BatchCopy3d* copies, Size flags, Pointer stream,
                   Pointer old_stream);
void copy_with_attributes(Request& request, Pointer to, Pointer from, Size bytes, const BatchAttributes* attributes,
                          Pointer stream);
void copy_3d_with_attributes(Request& request, const BatchCopy3d* copy, Size flags, Pointer stream);
void decompress_batch(Request& request, Pointer parameters, Size count, unsigned flags, Pointer failed_index,
                      Pointer stream);

// fills.cpp
void fill(Request& request, Pointer to, int value, Size bytes);
void fill_2d(Request& request, Pointer to, Size pitch, int value, Size width, Size height);
void fill_3d(Request& request, cudaPitchedPtr to, int value, cudaExtent extent);
void fill_elements(Request& request, Pointer to, Size pitch, std::int64_t value, Size unit, Size width, Size height);

template <class Element>
void fill_with(Request& request, Pointer to, Element value, Size count) {
  fill_elements(request, to, 0, value, sizeof value, count, 1);
}

template <class Element>
void fill_2d_with(Request& request, Pointer to, Size pitch, Element value, Size width, Size height) {
  fill_elements(request, to, pitch, value, sizeof value, width, height);
}

// launches.cpp
void configure_launch(Request& request, Dim3 grid, Dim3 block, Size shared, void* stream);
void launch_configured(Request& request);
void launch(Request& request, Pointer function, Dim3 grid, Dim3 block, Pointer arguments, Size shared, Pointer stream);
void launch_extended(Request& request, const cudaLaunchConfig_t* it);
void driver_launch_cooperative(Request& request, void* function, Dim3 grid, Dim3 block, unsigned shared, Pointer stream,
                               void** parameters);
void driver_launch(Request& request, void* function, Dim3 grid, Dim3 block, unsigned shared, Pointer stream,
                   void** parameters, void** extra);
void driver_launch_extended(Request& request, const CUlaunchConfig* it, void* function, void** parameters,
                            void** extra);
void launch_grid(Request& request, void* function, int width, int height);
void graph_instantiate(Request& request, const Pointer* result, Pointer graph);
void graph_update(Request& request, Pointer executable, Pointer graph);
void graph_edit(Request& request, Pointer executable);
void edit_kernel_node(Request& request, Pointer executable, Pointer node, const CUDA_KERNEL_NODE_PARAMS* it);
void edit_copy_node(Request& request, Pointer executable, Pointer node, const CUDA_MEMCPY3D* it);
void edit_fill_node(Request& request, Pointer executable, Pointer node, const CUDA_MEMSET_NODE_PARAMS* it);
void graph_launch(Request& request, Pointer executable, Pointer stream);
void graph_destroy(Request& request, Pointer executable);

// order.cpp
void host_function(Request& request, Pointer stream);
void begin_capture(Request& request, Pointer stream);
void end_capture(Request& request, Pointer stream, const Pointer* graph);
void stream_create(Request& request, const Pointer* result);
void flagged_stream_create(Request& request, const Pointer* result, unsigned flags);
void stream_destroy(Request& request, Pointer stream);
void wait_for_device(Request& request);
void wait_for_context(Request& request, Pointer context);
void wait_for_stream(Request& request, Pointer stream);
void wait_for_event(Request& request, Pointer event);
void elapsed_time(Request& request, Pointer result, Pointer start, Pointer end);
void green_stream_create(Request& request, const Pointer* result);
void context_create(Request& request, const Pointer* result);
void green_context(Request& request, const Pointer* result);
void event_create(Request& request, const Pointer* result);
void flagged_event_create(Request& request, const Pointer* result, unsigned flags);
void event_import(Request& request, const Pointer* result);
void context_records_event(Request& request, Pointer context, Pointer event);
void context_waits_for_event(Request& request, Pointer context, Pointer event);
void event_record(Request& request, Pointer event, Pointer stream);
void event_destroy(Request& request, Pointer event);
void stream_wait_event(Request& request, Pointer stream, Pointer event);
void stream_signal(Request& request, Pointer stream);
void semaphore_signal(Request& request, Pointer semaphores, Pointer values, unsigned count, Pointer stream);
void enable_peer(Request& request);
void take_last_error(Request& request);
void peek_last_error(Request& request);

}  // namespace cuaudit::decode
