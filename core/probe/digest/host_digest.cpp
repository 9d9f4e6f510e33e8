#include "core/probe/digest/host_digest.h"

#include <xxhash.h>

#include <algorithm>

#include "core/platform/host_memory.h"
#include "core/probe/digest/chunk_hash.h"

namespace cuaudit::probe {
namespace {

constexpr std::uint64_t chunks_per_task = 64;
constexpr std::uint64_t fewest_chunks_for_pool = 512;

// Tasks start from the end. A transfer starts from the front, and slows by up to half where it reads lines that a
// processor has just cached.
Chunks chunks_of(platform::Tasks tasks, Chunks all) {
  const std::uint64_t left = all.count - std::min(tasks.first * chunks_per_task, all.count);
  const std::uint64_t count = std::min(tasks.count * chunks_per_task, left);
  return {all.first + left - count, count};
}

}  // namespace

Digest fold(const Parts& parts) { return Digest{XXH3_64bits(&parts, sizeof parts)}; }

std::optional<Range> first_difference(const Parts& a, const Parts& b, Bytes bytes) {
  const auto start_of = [&](std::uint64_t part) {
    return std::min(bytes, (part * chunks_in(bytes) + part_count - 1) / part_count * chunk_size);
  };
  for (unsigned part = 0; part < part_count; part++) {
    if (a.sums[part] != b.sums[part]) return Range{Address{start_of(part)}, start_of(part + 1) - start_of(part)};
  }
  return std::nullopt;
}

std::uint64_t hash_chunk(const std::byte* chunk) {
  static const auto best = [] {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f")) return hash_chunk_avx512f;
    return __builtin_cpu_supports("avx2") ? hash_chunk_avx2 : hash_chunk_sse2;
  }();
  return best(chunk);
}

void Digester::add_sums(const Parts& parts) {
  for (unsigned part = 0; part < part_count; part++) {
    if (parts.sums[part] != 0) sums_[part].fetch_add(parts.sums[part], std::memory_order_relaxed);
  }
}

void Digester::add_chunks(const std::byte* data, Chunks chunks) {
  Parts local;
  for (std::uint64_t chunk = chunks.first; chunk < chunks.first + chunks.count; chunk++, data += chunk_size) {
    local.sums[part_of(chunk, chunks_)] += weighted(hash_chunk(data), chunk);
  }
  add_sums(local);
}

void Digester::add(std::span<const std::byte> piece) {
  wait();
  if (!partial_.empty()) {
    const auto head = piece.first(std::min<std::size_t>(piece.size(), chunk_size - partial_.size()));
    partial_.insert(partial_.end(), head.begin(), head.end());
    piece = piece.subspan(head.size());
    if (partial_.size() < chunk_size) return;
    add_chunks(partial_.data(), {next_chunk_++, 1});
  }
  const Chunks whole{next_chunk_, piece.size() / chunk_size};
  next_chunk_ += whole.count;
  if (whole.count >= fewest_chunks_for_pool) {
    in_pool_ = whole;
    const auto hash_task = [this, piece](std::size_t task) {
      const Chunks chunks = chunks_of({task, 1}, in_pool_);
      add_chunks(&piece[(chunks.first - in_pool_.first) * chunk_size], chunks);
    };
    job_.emplace((whole.count + chunks_per_task - 1) / chunks_per_task, hash_task);
  } else {
    add_chunks(piece.data(), whole);
  }
  const auto tail = piece.subspan(whole.count * chunk_size);
  if (!tail.empty()) partial_.reserve(chunk_size);
  partial_.assign(tail.begin(), tail.end());
}

// Shares shrink, so that whichever side is slower holds little when the other runs out.
Chunks Digester::withdraw_share() {
  constexpr std::size_t fewest_tasks = 4;
  const std::size_t share = job_ ? job_->unstarted() / 4 : 0;
  return share >= fewest_tasks ? chunks_of(job_->withdraw(share), in_pool_) : Chunks{};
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
    add_chunks(partial_.data(), {next_chunk_++, 1});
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
