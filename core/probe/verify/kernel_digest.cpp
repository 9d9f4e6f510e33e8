#include "core/probe/verify/kernel_digest.h"

#include <algorithm>

#include "core/probe/digest/host_digest.h"
#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {

std::shared_ptr<KernelDigest> KernelDigest::make(const Endpoint& end, const Shape& shape,
                                                 std::shared_ptr<Scratch> scratch) {
  const Driver* api = driver();
  const Address address = device_address_of(end);
  if (api == nullptr || scratch->kernel() == nullptr || address == Address{}) return nullptr;
  auto digest = std::make_shared<KernelDigest>(*api, std::move(scratch));
  if (digest->slot_ == nullptr) return nullptr;
  const Bytes bytes = shape.bytes();
  digest->job_ = {.address = raw(address),
                  .bytes = bytes,
                  .width = is_contiguous(end, shape) ? bytes : shape.width,
                  .height = shape.height,
                  .pitch = end.pitch,
                  .slice = end.slice,
                  .slot = digest->scratch_->slots.index_of(digest->slot_)};
  return digest;
}

bool KernelDigest::launch(std::span<const std::shared_ptr<KernelDigest>> digests, ProbeStream& stream) {
  constexpr std::uint64_t chunks_per_block = threads_per_block / lanes_per_chunk;
  constexpr std::uint64_t blocks_per_multiprocessor = 32;
  DigestArguments arguments{};
  unsigned count = 0;
  std::uint64_t most_chunks = 0;
  Bytes reads = 0;
  for (const auto& digest : digests) {
    arguments.jobs[count++] = digest->job_;
    most_chunks = std::max(most_chunks, chunks_in(digest->job_.bytes));
    reads += digest->job_.bytes;
  }
  const auto blocks = static_cast<unsigned>(std::min((most_chunks + chunks_per_block - 1) / chunks_per_block,
                                                     blocks_per_multiprocessor * stream.scratch->multiprocessors));
  std::shared_ptr<Gate> gate;
  const bool queued = stream.launch(
      *driver(), {stream.scratch->kernel(), blocks, count, threads_per_block, &arguments, &arguments.signal, reads},
      gate);
  for (const auto& digest : digests) {
    digest->queued_ = queued;
    if (gate != nullptr) digest->gate_ = gate;
    digest->refused_ = !queued;
  }
  return queued;
}

Task start_kernel(const Endpoint& end, const Shape& shape, ProbeStream& stream) {
  const auto digest = KernelDigest::make(end, shape, stream.scratch);
  return digest != nullptr && KernelDigest::launch({&digest, 1}, stream) ? digest : nullptr;
}

std::array<Task, 2> start_kernel_on_both(const Copy& copy, ProbeStream& stream) {
  const std::array digests{KernelDigest::make(copy.from, copy.shape, stream.scratch),
                           KernelDigest::make(copy.to, copy.shape, stream.scratch)};
  if (digests[0] == nullptr || digests[1] == nullptr || !KernelDigest::launch(digests, stream)) return {};
  return {digests[0], digests[1]};
}

}  // namespace cuaudit::probe
