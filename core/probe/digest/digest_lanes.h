// XXH3 of one chunk, split over four lanes. The kernel runs this, and tests run it on the host too.
//
// XXH3 keeps eight accumulators and only ever mixes neighbours, so a lane owns two of them and sixteen bytes of each
// 64-byte stripe. The lanes meet only in the final sum.
#pragma once

#include "core/probe/digest/digest.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device code
namespace cuaudit::probe {

inline constexpr std::uint64_t prime32_1 = 0x9E3779B1U;
inline constexpr std::uint64_t prime64_1 = 0x9E3779B185EBCA87U;

// The secret, and the two unaligned windows of it that XXH3 reads.
struct Keys {
  Secret secret;
  std::uint64_t last_stripe[8];
  std::uint64_t merge[8];
  std::uint64_t start[8];
};

constexpr Keys make_keys() {
  Keys keys{make_secret(),
            {},
            {},
            {0xC2B2AE3DU, prime64_1, 0xC2B2AE3D27D4EB4FU, 0x165667B19E3779F9U, 0x85EBCA77C2B2AE63U, 0x85EBCA77U,
             0x27D4EB2F165667C5U, prime32_1}};
  const std::uint64_t* words = keys.secret.words;
  for (unsigned i = 0; i < 8; i++) {
    keys.last_stripe[i] = (words[15 + i] >> 8U) | (words[16 + i] << 56U);  // from byte 121
    keys.merge[i] = (words[1 + i] >> 24U) | (words[2 + i] << 40U);         // from byte 11
  }
  return keys;
}

struct alignas(16) Pair {
  std::uint64_t low, high;
};

CUAUDIT_BOTH std::uint64_t halves_multiplied(std::uint64_t word) { return (word & 0xFFFFFFFFU) * (word >> 32U); }

CUAUDIT_BOTH std::uint64_t scrambled(std::uint64_t sum, std::uint64_t key) {
  return (sum ^ (sum >> 47U) ^ key) * prime32_1;
}

CUAUDIT_BOTH std::uint64_t folded_product(std::uint64_t a, std::uint64_t b) {
  __extension__ using Wide = unsigned __int128;
  const Wide product = static_cast<Wide>(a) * b;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

// `load(offset)` gives the sixteen bytes at that offset in the chunk. Loads are issued `batch` at a time.
template <unsigned batch, class Load>
CUAUDIT_BOTH std::uint64_t lane_share(const Keys& keys, unsigned lane, const Load& load) {
  constexpr unsigned stripes = chunk_size / 64;
  const unsigned own = 2 * lane;
  Pair sum{keys.start[own], keys.start[own + 1]};
  for (unsigned first = 0; first < stripes; first += batch) {
    Pair data[batch];
    for (unsigned i = 0; i < batch; i++) data[i] = load((first + i) * 64 + lane * 16);
    for (unsigned i = 0; i < batch; i++) {
      const std::uint64_t* key = first + i == stripes - 1 ? keys.last_stripe : keys.secret.words + (first + i) % 16;
      sum.low += halves_multiplied(data[i].low ^ key[own]) + data[i].high;
      sum.high += halves_multiplied(data[i].high ^ key[own + 1]) + data[i].low;
    }
    if ((first + batch) % 16 == 0 && first + batch != stripes) {
      sum = {scrambled(sum.low, keys.secret.words[16 + own]), scrambled(sum.high, keys.secret.words[17 + own])};
    }
  }
  return folded_product(sum.low ^ keys.merge[own], sum.high ^ keys.merge[own + 1]);
}

CUAUDIT_BOTH std::uint64_t chunk_hash(std::uint64_t shares) {
  std::uint64_t hash = chunk_size * prime64_1 + shares;
  hash = (hash ^ (hash >> 37U)) * 0x165667919E3779F9U;
  return hash ^ (hash >> 32U);
}

template <class Word>
CUAUDIT_BOTH Word read_at(std::uint64_t address) {
  return *reinterpret_cast<const Word*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Sixteen bytes from any offset in the joined rows, with zeros past their end. It reads no byte outside them.
CUAUDIT_BOTH Pair gather(const DeviceJob& job, std::uint64_t offset) {
  Pair data{0, 0};
  if (offset >= job.bytes) return data;
  std::uint64_t row = job.width == job.bytes ? 0 : offset / job.width;
  std::uint64_t column = offset - row * job.width;
  const auto start_of = [&](std::uint64_t index) {
    return index == 0 ? job.address : job.address + index / job.height * job.slice + index % job.height * job.pitch;
  };
  std::uint64_t start = start_of(row);
  if (column + 16 <= job.width && (start + column) % 4 == 0) {
    const auto word = [&](std::uint64_t i) -> std::uint64_t { return read_at<std::uint32_t>(start + column + 4 * i); };
    return {word(0) | word(1) << 32U, word(2) | word(3) << 32U};
  }
  for (unsigned i = 0; i < 16 && offset + i < job.bytes; i++, column++) {
    if (column == job.width) {
      start = start_of(++row);
      column = 0;
    }
    const std::uint64_t byte = std::uint64_t{read_at<std::uint8_t>(start + column)} << (8 * (i % 8));
    data.low |= i < 8 ? byte : 0;
    data.high |= i < 8 ? 0 : byte;
  }
  return data;
}

// The loads of `gather` lie behind branches, so each waits for the one before, and a chunk takes several times as long.
// Most copies end inside a chunk, and a small copy's kernel takes as long as its slowest chunk. So the end of aligned,
// contiguous bytes has a path of its own, which all the chunks of that warp take together.
CUAUDIT_BOTH std::uint64_t lane_share(const Keys& keys, unsigned lane, const DeviceJob& job, std::uint64_t chunk) {
  constexpr std::uint64_t chunks_per_warp = 32 / lanes_per_chunk;
  const std::uint64_t start = chunk * chunk_size;
  if (job.width != job.bytes || job.address % sizeof(Pair) != 0)
    return lane_share<4>(keys, lane, [&](unsigned offset) { return gather(job, start + offset); });
  const auto load = [&](unsigned offset) { return read_at<Pair>(job.address + start + offset); };
  if ((chunk / chunks_per_warp + 1) * chunks_per_warp * chunk_size <= job.bytes) return lane_share<8>(keys, lane, load);

  const std::uint64_t rest = job.bytes - start;
  const auto in_pairs = static_cast<unsigned>(rest < chunk_size ? rest - rest % sizeof(Pair) : chunk_size);
  const Pair last = in_pairs < chunk_size ? gather(job, start + in_pairs) : Pair{0, 0};
  return lane_share<8>(keys, lane, [&](unsigned offset) {
    Pair data = offset == in_pairs ? last : Pair{0, 0};
    if (offset < in_pairs) data = load(offset);
    return data;
  });
}

}  // namespace cuaudit::probe
// NOLINTEND(modernize-avoid-c-arrays)
