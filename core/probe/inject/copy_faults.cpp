#include "core/probe/inject/copy_faults.h"

#include <cstddef>

namespace cuaudit::probe {
namespace {

void move_and_wait(Address to, Address from, Bytes bytes, CUstream stream) {
  const Driver* api = driver();
  if (api == nullptr) return;
  const RelaxedCapture relaxed(*api);
  if (bytes != 0) api->cuMemcpyAsync(raw(to), raw(from), bytes, stream);
  api->cuStreamSynchronize(stream);
}

}  // namespace

void copy_only(const Copy& copy, Bytes bytes, CUstream stream) {
  move_and_wait(copy.to.address, copy.from.address, bytes, stream);
}

void flip_bit(Address address, bool on_host, CUstream stream) {
  std::byte value{};
  move_and_wait(address_of(&value), address, on_host ? 0 : 1, stream);
  (on_host ? *as_pointer<std::byte*>(address) : value) ^= std::byte{1};
  if (!on_host) move_and_wait(address, address_of(&value), 1, stream);
}

}  // namespace cuaudit::probe
