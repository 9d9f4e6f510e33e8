#include "core/probe/launch/deep.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <thread>

#include "core/probe/digest/host_digest.h"
#include "core/probe/verify/pieces.h"

namespace cuaudit::probe {
namespace {

constexpr std::uint32_t pattern = 0xFFA5C3E1;  // not a number as a float, and far from any common integer
constexpr Bytes kept_whole_up_to = Bytes{64} << 20U;
constexpr Bytes piece_size = Bytes{4} << 20U;
constexpr Bytes shortest_gap = 64;
constexpr std::size_t range_limit = 64;
constexpr std::chrono::seconds timeout(10);

void add_change(std::vector<Range>& changes, Range change) {
  if (!changes.empty() && (change.begin - changes.back().end() < shortest_gap || changes.size() == range_limit)) {
    changes.back().size = change.end() - changes.back().begin;
  } else {
    changes.push_back(change);
  }
}

}  // namespace

void poison(Range buffer, CUstream stream, bool wait) {
  const Driver* api = driver();
  if (api == nullptr || buffer.size < sizeof pattern || !is_live(*api, stream)) return;
  const RelaxedCapture relaxed(*api);
  api->cuMemsetD32Async(raw(buffer.begin), pattern, buffer.size / sizeof pattern, stream);
  if (wait) api->cuStreamSynchronize(stream);
}

std::optional<Status> wait_until_idle(CUstream stream) {
  const Driver* api = driver();
  if (api == nullptr || !is_live(*api, stream)) return std::nullopt;
  const RelaxedCapture relaxed(*api);
  for (const auto deadline = std::chrono::steady_clock::now() + timeout; std::chrono::steady_clock::now() < deadline;) {
    if (const CUresult status = api->cuStreamQuery(stream); status != CUDA_ERROR_NOT_READY)
      return static_cast<Status>(status);
    std::this_thread::yield();
  }
  return std::nullopt;
}

std::optional<Snapshot::Image> Snapshot::image_of(Range buffer, CUstream stream) {
  const Driver& api = *driver();
  const RelaxedCapture relaxed(api);
  Image image{buffer};
  std::vector<std::byte> bytes;
  for (const Piece& piece : cut_into_pieces({buffer.size}, piece_size)) {
    bytes.assign(chunks_in(piece.shape.width) * chunk_size, {});
    if (!queue_read(api, {.address = buffer.begin}, piece, bytes.data(), stream) ||
        api.cuStreamSynchronize(stream) != CUDA_SUCCESS)
      return std::nullopt;
    if (buffer.size <= kept_whole_up_to) {
      image.data.insert(image.data.end(), bytes.begin(), bytes.end());
      continue;
    }
    for (std::size_t at = 0; at < bytes.size(); at += chunk_size) {
      const auto hash = std::bit_cast<std::array<std::byte, sizeof(std::uint64_t)>>(hash_chunk(&bytes[at]));
      image.data.insert(image.data.end(), hash.begin(), hash.end());
    }
  }
  return image;
}

std::optional<Snapshot> Snapshot::take(std::span<const Range> buffers, CUstream stream) {
  if (wait_until_idle(stream) != Status::success) return std::nullopt;
  Snapshot snapshot;
  for (const Range buffer : buffers) {
    std::optional<Image> image = image_of(buffer, stream);
    if (!image) return std::nullopt;
    snapshot.images_.push_back(std::move(*image));
  }
  return snapshot;
}

std::optional<std::vector<BufferChange>> Snapshot::effects(CUstream stream) const {
  std::vector<BufferChange> effects;
  for (const auto& [buffer, before] : images_) {
    const std::optional<Image> after = image_of(buffer, stream);
    if (!after) return std::nullopt;
    const bool whole = buffer.size <= kept_whole_up_to;
    const std::size_t stored = whole ? sizeof pattern : sizeof(std::uint64_t);
    const Bytes covered = whole ? sizeof pattern : chunk_size;
    BufferChange& effect = effects.emplace_back(BufferChange{buffer.begin});
    for (std::size_t i = 0; i < before.size() / stored; i++) {
      if (std::memcmp(&before[i * stored], &after->data[i * stored], stored) == 0) continue;
      add_change(effect.changed, {buffer.begin + i * covered, std::min(covered, buffer.size - i * covered)});
    }
  }
  return effects;
}

}  // namespace cuaudit::probe
