#include "core/decode/decoders.h"

namespace cuaudit::decode {
namespace {

Allocate& allocate(Request& request, AllocationKind kind, const Pointer* result, Size bytes) {
  return request.call.operation.emplace<Allocate>(
      Allocate{kind, {address_of(request.result(result)), bytes}, address_of(result)});
}

void pitched(Request& request, const Pointer* result, Size pitch, Size width, std::uint64_t rows) {
  Allocate& allocation = allocate(request, AllocationKind::device, result, times(std::max(pitch, width), rows));
  allocation.pitch = pitch;
  allocation.row_bytes = width;
}

void release(Request& request, AllocationKind kind, Pointer pointer, Size bytes = 0) {
  request.call.operation = Release{kind, {address_of(pointer), bytes}};
}

}  // namespace

void device_alloc(Request& request, const Pointer* result, Size bytes) {
  allocate(request, AllocationKind::device, result, bytes);
}

void pitched_alloc(Request& request, const Pointer* result, const Size* pitch, Size width, Size height) {
  pitched(request, result, request.result(pitch), width, height);
}

void alloc_3d(Request& request, const cudaPitchedPtr* result, cudaExtent extent) {
  pitched(request, result != nullptr ? &result->ptr : nullptr, request.result(result).pitch, extent.width,
          times(extent.height, extent.depth));
}

void managed_alloc(Request& request, const Pointer* result, Size bytes) {
  allocate(request, AllocationKind::managed, result, bytes);
}

void pinned_alloc(Request& request, const Pointer* result, Size bytes) {
  allocate(request, AllocationKind::pinned, result, bytes);
}

void flagged_pinned_alloc(Request& request, const Pointer* result, Size bytes, unsigned flags) {
  allocate(request, AllocationKind::pinned, result, bytes).write_combined = (flags & cudaHostAllocWriteCombined) != 0;
}

void pooled_alloc(Request& request, const Pointer* result, Size bytes, Pointer stream) {
  allocate(request, AllocationKind::pooled, result, bytes);
  request.set_stream(stream);
}

void alloc_from_pool(Request& request, const Pointer* result, Size bytes, Pointer /*pool*/, Pointer stream) {
  pooled_alloc(request, result, bytes, stream);
}

void array_alloc(Request& request, const Pointer* result) { allocate(request, AllocationKind::array, result, 1); }

void array_alloc_3d(Request& request, const Pointer* result, Pointer /*format*/, cudaExtent /*extent*/) {
  array_alloc(request, result);
}

void host_register(Request& request, Pointer start, Size bytes) {
  request.call.operation = Allocate{AllocationKind::registered, {address_of(start), bytes}};
}

void map_memory(Request& request, Pointer start, Size bytes) {
  request.call.operation = Allocate{AllocationKind::mapped, {address_of(start), bytes}};
}

void ipc_open(Request& request, const Pointer* result, IpcHandle /*handle*/) { import_pointer(request, result); }

void import_pointer(Request& request, const Pointer* result) { allocate(request, AllocationKind::imported, result, 0); }

void symbol_address(Request& request, const Pointer* result) { allocate(request, AllocationKind::symbol, result, 0); }

void module_global(Request& request, const Pointer* result, const Size* bytes) {
  allocate(request, AllocationKind::symbol, result, request.result(bytes));
}

void export_pointer(Request& request, Pointer /*handle*/, Pointer pointer) {
  request.call.operation = Export{address_of(pointer)};
}

void export_to_adapter(Request& request, Pointer /*value*/, int /*attribute*/, Pointer pointer) {
  export_pointer(request, nullptr, pointer);
}

// UCX sets this flag and then writes by RDMA, with no call for each buffer. CUDA 12.0's header lacks it.
void context_flags(Request& request, unsigned flags) {
  constexpr unsigned synchronous_memory_operations = 0x80;
  if ((flags & synchronous_memory_operations) != 0) request.call.operation = Export{.whole_context = true};
}

void device_free(Request& request, Pointer pointer) { release(request, AllocationKind::device, pointer); }

void pinned_free(Request& request, Pointer pointer) { release(request, AllocationKind::pinned, pointer); }

void pooled_free(Request& request, Pointer pointer, Pointer stream) {
  release(request, AllocationKind::pooled, pointer);
  request.set_stream(stream);
}

void array_free(Request& request, Pointer array) { release(request, AllocationKind::array, array); }

void host_unregister(Request& request, Pointer pointer) { release(request, AllocationKind::registered, pointer); }

void ipc_close(Request& request, Pointer pointer) { release(request, AllocationKind::imported, pointer); }

void unmap_memory(Request& request, Pointer start, Size bytes) {
  release(request, AllocationKind::mapped, start, bytes);
}

void device_reset(Request& request) { request.call.operation = Reset{request.call.context, request.call.device}; }

void context_destroy(Request& request, Pointer context) { request.call.operation = Reset{handle_of(context)}; }

void primary_context_reset(Request& request, int device) { request.call.operation = Reset{{}, device}; }

void module_unload(Request& request) { request.call.operation = Unload{}; }

}  // namespace cuaudit::decode
