#include "core/probe/digest/host_digest.h"

#include <xxhash.h>

#include <algorithm>

#include <utility>
#include "core/platform/host_memory.h"
#include "core/probe/digest/chunk_hash.h"

namespace cuaudit::probe {
namespace {

constexpr Bytes task_size = 64 * chunk_size;
constexpr Bytes smallest_for_pool = 512 * chunk_size;

Range range_of_part(std::uint64_t part, Bytes bytes) {
  const auto start_of = [&](std::uint64_t each) {
    return std::min(bytes, (each * chunks_in(bytes) + part_count - 1) / part_count * chunk_size);
  };
  return {Address{start_of(part)}, start_of(part + 1) - start_of(part)};
}

}  // namespace

Digest fold(const Parts& parts) { return Digest{XXH3_64bits(&parts, sizeof parts)}; }

std::optional<Range> first_difference(const Parts& a, const Parts& b, Bytes bytes) {
  for (unsigned part = 0; part < part_count; part++) {
    if (a.sums[part] != b.sums[part]) return range_of_part(part, bytes);
  }
  return std::nullopt;
}

Bytes unmoved_bytes(const Parts& source, const Parts& before, const Parts& after, Bytes bytes) {
  Bytes unmoved = 0;
  for (unsigned part = 0; part < part_count; part++) {
    if (after.sums[part] != source.sums[part] && after.sums[part] == before.sums[part])
      unmoved += range_of_part(part, bytes).size;
  }
  return unmoved;
}

std::uint64_t hash_chunk(const std::byte* chunk) {
  static const auto best = [] {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f")) return hash_chunk_avx512f;
    return __builtin_cpu_supports("avx2") ? hash_chunk_avx2 : hash_chunk_sse2;
  }();
  return best(chunk);
}

void Digester::add_chunks(std::span<const std::byte> data, std::uint64_t first) {
  Parts local;
  for (std::uint64_t chunk = first; !data.empty(); chunk++, data = data.subspan(chunk_size))
    local.sums[part_of(chunk, chunks_)] += weighted(hash_chunk(data.data()), chunk);
  for (unsigned part = 0; part < part_count; part++) {
    if (local.sums[part] != 0) sums_[part].fetch_add(local.sums[part], std::memory_order_relaxed);
  }
}

void Digester::add(std::span<const std::byte> piece) {
  wait();
  if (!partial_.empty()) {
    const auto head = piece.first(std::min<std::size_t>(piece.size(), chunk_size - partial_.size()));
    partial_.insert(partial_.end(), head.begin(), head.end());
    piece = piece.subspan(head.size());
    if (partial_.size() < chunk_size) return;
    add_chunks(partial_, next_chunk_++);
  }
  const auto whole = piece.first(piece.size() / chunk_size * chunk_size);
  const std::uint64_t first = std::exchange(next_chunk_, next_chunk_ + whole.size() / chunk_size);
  if (whole.size() >= smallest_for_pool) {
    // Tasks start from the end. A transfer starts from the front, and slows by up to half where it reads lines that a
    // processor has just cached.
    job_.emplace((whole.size() + task_size - 1) / task_size, [this, whole, first](std::size_t task) {
      const Bytes end = whole.size() - task * task_size;
      const Bytes begin = end - std::min(end, task_size);
      add_chunks(whole.subspan(begin, end - begin), first + begin / chunk_size);
    });
  } else {
    add_chunks(whole, first);
  }
  const auto tail = piece.subspan(whole.size());
  if (!tail.empty()) partial_.reserve(chunk_size);
  partial_.assign(tail.begin(), tail.end());
}

void Digester::add(const Endpoint& end, const Shape& shape) {
  const auto* start = as_pointer<const std::byte*>(end.address);
  if (is_contiguous(end, shape)) {
    add({start, shape.bytes()});
    return;
  }
  for (std::uint64_t plane = 0; plane < shape.depth; plane++) {
    for (std::uint64_t row = 0; row < shape.height; row++)
      add({start + plane * end.slice + row * end.pitch, shape.width});
  }
}

Parts Digester::finish() {
  if (!partial_.empty()) {
    partial_.resize(chunk_size);
    add_chunks(partial_, next_chunk_++);
    partial_.clear();
  }
  wait();
  Parts parts;
  std::copy(sums_.begin(), sums_.end(), std::begin(parts.sums));
  return parts;
}

std::optional<Parts> digest_if_mapped(const Endpoint& end, const Shape& shape) {
  constexpr Bytes piece_size = Bytes{1} << 20U;
  Digester digester(shape.bytes());
  std::vector<std::byte> piece;
  for (std::uint64_t row = 0; row < shape.height * shape.depth; row++) {
    const Address start = end.address + row / shape.height * end.slice + row % shape.height * end.pitch;
    for (Bytes offset = 0; offset < shape.width; offset += piece.size()) {
      piece.resize(std::min(piece_size, shape.width - offset));
      if (!platform::read_safely(start + offset, piece)) return std::nullopt;
      digester.add(piece);
      digester.wait();
    }
  }
  return digester.finish();
}

Parts host_digest(const Endpoint& end, const Shape& shape) {
  Digester digester(shape.bytes());
  digester.add(end, shape);
  return digester.finish();
}

}  // namespace cuaudit::probe
