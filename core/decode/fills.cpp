#include "core/decode/decoders.h"
#include "core/decode/descriptors.h"

namespace cuaudit::decode {

void fill(Request& request, Pointer to, int value, Size bytes) { fill_elements(request, to, 0, value, 1, bytes, 1); }

void fill_2d(Request& request, Pointer to, Size pitch, int value, Size width, Size height) {
  fill_elements(request, to, pitch, value, 1, width, height);
}

void fill_3d(Request& request, cudaPitchedPtr to, int value, cudaExtent extent) {
  request.call.operation = Fill{linear_end(DeclaredKind::device, address_of(to.ptr), {}, to.pitch, to.ysize),
                                {extent.width, extent.height, extent.depth},
                                value};
}

void fill_elements(Request& request, Pointer to, Size pitch, std::int64_t value, Size unit, Size width, Size height) {
  request.call.operation = Fill{
      linear_end(DeclaredKind::device, address_of(to), {}, pitch, height), {times(width, unit), height}, value, unit};
}

}  // namespace cuaudit::decode
