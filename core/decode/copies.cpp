#include "core/decode/decoders.h"
#include "core/decode/descriptors.h"

namespace cuaudit::decode {
namespace {

DeclaredKind to_side(Kind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost) return DeclaredKind::host;
  return kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice ? DeclaredKind::device : DeclaredKind::any;
}

DeclaredKind from_side(Kind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice) return DeclaredKind::host;
  return kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice ? DeclaredKind::device : DeclaredKind::any;
}

Endpoint linear(DeclaredKind declared, Pointer start, Size pitch = 0) {
  return {.declared = declared, .address = address_of(start), .pitch = pitch};
}

Endpoint symbol_end(Pointer symbol, Size offset) {
  return {.declared = DeclaredKind::symbol, .address = address_of(symbol), .origin = {offset}};
}

// With an array at either end, the runtime counts in elements. The driver's call inside it gives the bytes.
Endpoint end_3d(DeclaredKind declared, Pointer array, cudaPos at, const cudaPitchedPtr& memory) {
  if (array != nullptr) return array_end(array, {at.x, at.y, at.z});
  return linear_end(declared, address_of(memory.ptr), {at.x, at.y, at.z}, memory.pitch, memory.ysize);
}

template <class Description>
Copy described_copy(const Description& it, Kind kind) {
  return {end_3d(to_side(kind), it.dstArray, it.dstPos, it.dstPtr),
          end_3d(from_side(kind), it.srcArray, it.srcPos, it.srcPtr),
          {it.extent.width, it.extent.height, it.extent.depth}};
}

void set(Request& request, const Endpoint& to, const Endpoint& from, const Shape& shape) {
  request.call.operation = Copy{to, from, shape};
}

void mark_peer(Request& request) { std::get<Copy>(request.call.operation).peer = true; }

}  // namespace

void copy(Request& request, Pointer to, Pointer from, Size bytes, Kind kind) {
  set(request, linear(to_side(kind), to), linear(from_side(kind), from), {bytes});
}

void copy_2d(Request& request, Pointer to, Size to_pitch, Pointer from, Size from_pitch, Size width, Size height,
             Kind kind) {
  set(request, linear(to_side(kind), to, to_pitch), linear(from_side(kind), from, from_pitch), {width, height});
}

void copy_3d(Request& request, const cudaMemcpy3DParms* it) {
  if (is_readable(it)) request.call.operation = described_copy(*it, it->kind);
}

void copy_peer(Request& request, Pointer to, int /*to_device*/, Pointer from, int /*from_device*/, Size bytes) {
  copy_on_device(request, to, from, bytes);
  mark_peer(request);
}

void copy_3d_peer(Request& request, const cudaMemcpy3DPeerParms* it) {
  if (!is_readable(it)) return;
  request.call.operation = described_copy(*it, cudaMemcpyDeviceToDevice);
  mark_peer(request);
}

void copy_to_symbol(Request& request, Pointer symbol, Pointer from, Size bytes, Size offset, Kind kind) {
  set(request, symbol_end(symbol, offset), linear(from_side(kind), from), {bytes});
}

void copy_from_symbol(Request& request, Pointer to, Pointer symbol, Size bytes, Size offset, Kind kind) {
  set(request, linear(to_side(kind), to), symbol_end(symbol, offset), {bytes});
}

void copy_to_array(Request& request, Pointer array, Size x, Size y, Pointer from, Size bytes, Kind kind) {
  copy_2d_to_array(request, array, x, y, from, bytes, bytes, 1, kind);
}

void copy_from_array(Request& request, Pointer to, Pointer array, Size x, Size y, Size bytes, Kind kind) {
  copy_2d_from_array(request, to, bytes, array, x, y, bytes, 1, kind);
}

void copy_between_arrays(Request& request, Pointer to, Size to_x, Size to_y, Pointer from, Size from_x, Size from_y,
                         Size bytes) {
  copy_2d_between_arrays(request, to, to_x, to_y, from, from_x, from_y, bytes, 1);
}

void copy_2d_to_array(Request& request, Pointer array, Size x, Size y, Pointer from, Size pitch, Size width,
                      Size height, Kind kind) {
  set(request, array_end(array, {x, y}), linear(from_side(kind), from, pitch), {width, height});
}

void copy_2d_from_array(Request& request, Pointer to, Size pitch, Pointer array, Size x, Size y, Size width,
                        Size height, Kind kind) {
  set(request, linear(to_side(kind), to, pitch), array_end(array, {x, y}), {width, height});
}

void copy_2d_between_arrays(Request& request, Pointer to, Size to_x, Size to_y, Pointer from, Size from_x, Size from_y,
                            Size width, Size height) {
  set(request, array_end(to, {to_x, to_y}), array_end(from, {from_x, from_y}), {width, height});
}

void copy_unified(Request& request, Pointer to, Pointer from, Size bytes) {
  copy(request, to, from, bytes, cudaMemcpyDefault);
}

void copy_to_device(Request& request, Pointer to, Pointer from, Size bytes) {
  copy(request, to, from, bytes, cudaMemcpyHostToDevice);
}

void copy_to_host(Request& request, Pointer to, Pointer from, Size bytes) {
  copy(request, to, from, bytes, cudaMemcpyDeviceToHost);
}

void copy_on_device(Request& request, Pointer to, Pointer from, Size bytes) {
  copy(request, to, from, bytes, cudaMemcpyDeviceToDevice);
}

void copy_between_contexts(Request& request, Pointer to, Pointer /*to_context*/, Pointer from, Pointer /*from_context*/,
                           Size bytes) {
  copy_peer(request, to, 0, from, 0, bytes);
}

void driver_copy_2d(Request& request, const CUDA_MEMCPY2D* it) {
  if (is_readable(it)) request.call.operation = copy_of(*it);
}

void driver_copy_3d(Request& request, const CUDA_MEMCPY3D* it) {
  if (is_readable(it)) request.call.operation = copy_of(*it);
}

void driver_copy_3d_peer(Request& request, const CUDA_MEMCPY3D_PEER* it) {
  if (!is_readable(it)) return;
  request.call.operation = copy_of(*it);
  mark_peer(request);
}

void driver_copy_to_array(Request& request, Pointer array, Size offset, Pointer from, Size bytes) {
  copy_to_array(request, array, offset, 0, from, bytes, cudaMemcpyDefault);
}

void driver_copy_from_array(Request& request, Pointer to, Pointer array, Size offset, Size bytes) {
  copy_from_array(request, to, array, offset, 0, bytes, cudaMemcpyDefault);
}

void driver_copy_between_arrays(Request& request, Pointer to, Size to_offset, Pointer from, Size from_offset,
                                Size bytes) {
  copy_between_arrays(request, to, to_offset, 0, from, from_offset, 0, bytes);
}

}  // namespace cuaudit::decode
