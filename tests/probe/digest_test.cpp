// The digest is one function: by xxHash alone, by the host's digester and by the kernel's lane code.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <xxhash.h>

#include "core/probe/digest/chunk_hash.h"
#include "core/probe/digest/digest_lanes.h"
#include "core/probe/verify/pieces.h"
#include "tests/probe/samples.h"

namespace cuaudit::test {
namespace {

using namespace probe;

// Large enough for the pool to take part.
const std::vector<std::byte>& sample() {
  static const std::vector<std::byte> bytes = random_bytes(1200 * chunk_size);
  return bytes;
}

std::uint64_t by_library(const std::byte* chunk) {
  static constexpr Secret secret = make_secret();
  return XXH3_64bits_withSecret(chunk, chunk_size, &secret, sizeof secret);
}

std::vector<std::byte> joined_rows(const Layout& layout) {
  std::vector<std::byte> rows;
  for (std::uint64_t z = 0; z < layout.shape.depth; z++) {
    for (std::uint64_t y = 0; y < layout.shape.height; y++) {
      const std::byte* row = &sample().at(layout.offset + z * layout.slice + y * layout.pitch);
      rows.insert(rows.end(), row, row + layout.shape.width);
    }
  }
  return rows;
}

// Spells out the definition in digest.h, with none of its helpers.
Sums by_definition(const Layout& layout) {
  std::vector<std::byte> rows = joined_rows(layout);
  const std::size_t chunks = (rows.size() + 4095) / 4096;
  rows.resize(chunks * 4096);
  Sums sums{};
  for (std::size_t i = 0; i < chunks; i++) sums.at(i * 8 / chunks) += by_library(&rows[i * 4096]) * (2 * i + 1);
  return sums;
}

Sums by_lanes(const Layout& layout) {
  static constexpr Keys keys = make_keys();
  const Shape& shape = layout.shape;
  const Endpoint end = layout.in(address_of(sample().data()));
  const DeviceJob job{.address = raw(end.address),
                      .bytes = shape.bytes(),
                      .width = is_contiguous(end, shape) ? shape.bytes() : shape.width,
                      .height = shape.height,
                      .pitch = end.pitch,
                      .slice = end.slice};
  const std::uint64_t chunks = chunks_in(job.bytes);
  Sums sums{};
  for (std::uint64_t chunk = 0; chunk < chunks; chunk++) {
    std::uint64_t shares = 0;
    for (unsigned lane = 0; lane < lanes_per_chunk; lane++) shares += lane_share(keys, lane, job, chunk);
    sums.at(part_of(chunk, chunks)) += weighted(chunk_hash(shares), chunk);
  }
  return sums;
}

void expect_agreement(const Layout& layout) {
  const Sums expected = by_definition(layout);
  EXPECT_EQ(host_sums(sample(), layout), expected) << layout;
  EXPECT_EQ(by_lanes(layout), expected) << layout;
}

TEST(Digest, AgreesAtEveryShortLength) {
  for (Bytes length = 1; length <= 4200 && !HasFailure(); length++) expect_agreement({{length}});
}

TEST(Digest, AgreesAtEveryAlignment) {
  for (Bytes offset = 0; offset <= 16; offset++) {
    for (const Bytes length : {1U, 17U, 4096U, 8191U, 9 * 4096U + 1}) expect_agreement({{length}, offset});
  }
}

// A warp takes eight chunks, and the one that has the last of them reads in its own way.
TEST(Digest, AgreesAroundTheChunksOfAWarp) {
  for (const Bytes chunks : {7U, 8U, 9U, 16U}) {
    for (const Bytes extra : {0U, 1U, 16U, 17U, 32U}) expect_agreement({{chunks * chunk_size - 16 + extra}});
  }
}

TEST(Digest, AgreesWhereThePoolHashes) {
  for (const Bytes chunks : {511U, 512U, 577U}) expect_agreement({{chunks * chunk_size + 5}});
}

TEST(Digest, AgreesOnPitchedBoxes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 100 && !HasFailure(); i++) {
    expect_agreement(random_layout(random, 20, 200, 3));
    expect_agreement(random_layout(random, 5000, 4, 3));
  }
}

TEST(Digest, TellsSwappedChunksApart) {
  std::vector<std::byte> bytes = random_bytes(64 * chunk_size);
  const Sums before = host_sums(bytes, {{bytes.size()}});
  std::swap_ranges(&bytes[0], &bytes[chunk_size], &bytes[chunk_size]);
  EXPECT_NE(host_sums(bytes, {{bytes.size()}}), before);
}

void expect_library_hash(std::uint64_t (*variant)(const std::byte*)) {
  for (std::size_t offset = 0; offset <= 64; offset++) {
    EXPECT_EQ(variant(&sample()[offset]), by_library(&sample()[offset])) << "at offset " << offset;
  }
}

TEST(ChunkHash, Sse2) { expect_library_hash(hash_chunk_sse2); }

TEST(ChunkHash, Avx2) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor lacks AVX2";
  expect_library_hash(hash_chunk_avx2);
}

TEST(ChunkHash, Avx512) {
  if (!__builtin_cpu_supports("avx512f")) GTEST_SKIP() << "this processor lacks AVX-512";
  expect_library_hash(hash_chunk_avx512f);
}

rc::Gen<std::uint64_t> up_to(std::uint64_t least, std::uint64_t most) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

RC_GTEST_PROP(Digester, TakesPiecesOfAnySize, ()) {
  const auto size = rc::gen::weightedOneOf<Bytes>({{8, up_to(0, 20)},
                                                   {8, up_to(chunk_size - 2, chunk_size + 2)},
                                                   {8, up_to(0, 3 * chunk_size)},
                                                   {1, up_to(511 * chunk_size, 514 * chunk_size)}});
  const std::span<const std::byte> whole = std::span(sample()).first(*up_to(1, sample().size()));
  Digester digester(whole.size());
  std::span<const std::byte> rest = whole;
  for (const Bytes wanted : *rc::gen::container<std::vector<Bytes>>(size)) {
    const auto piece = rest.first(std::min(wanted, rest.size()));
    digester.add(piece);
    rest = rest.subspan(piece.size());
  }
  digester.add(rest);
  RC_ASSERT(sums_of(digester.finish()) == host_sums(sample(), {{whole.size()}}));
}

RC_GTEST_PROP(FirstDifference, HoldsTheFirstChangedByte, ()) {
  std::vector<std::byte> bytes = random_bytes(*up_to(1, 40 * chunk_size));
  const auto digest = [&] { return host_digest({.address = address_of(bytes.data())}, {bytes.size()}); };
  const Parts before = digest();
  RC_ASSERT(!first_difference(before, digest(), bytes.size()));

  const Bytes first = *up_to(0, bytes.size() - 1);
  bytes[first] ^= std::byte{1};
  bytes[*up_to(first, bytes.size() - 1)] ^= std::byte{2};
  const Range within = first_difference(before, digest(), bytes.size()).value_or(Range{});
  RC_ASSERT(within.contains(Address{first}));
  RC_ASSERT(raw(within.end()) <= bytes.size());
  RC_ASSERT(within.size <= bytes.size() / part_count + 2 * chunk_size);
  RC_ASSERT(raw(fold(before)) != raw(fold(digest())));
}

// A read-back feeds its pieces to one digester, so they must come in the order of the bytes.
RC_GTEST_PROP(Pieces, CoverAShapeInOrderWithinTheLimit, ()) {
  const Shape shape{*up_to(1, 40), *up_to(1, 6), *up_to(1, 5)};
  const Bytes limit = *rc::gen::oneOf(up_to(1, 50), up_to(1, 1300));
  Bytes next = 0;
  for (const auto& [origin, part] : cut_into_pieces(shape, limit)) {
    RC_ASSERT(part.bytes() > 0U);
    RC_ASSERT(part.bytes() <= limit);
    for (std::uint64_t row = 0; row < part.height * part.depth; row++, next += part.width) {
      const std::uint64_t y = origin.y + row % part.height;
      const std::uint64_t z = origin.z + row / part.height;
      RC_ASSERT(origin.x + part.width <= shape.width && y < shape.height);
      RC_ASSERT((z * shape.height + y) * shape.width + origin.x == next);
    }
  }
  RC_ASSERT(next == shape.bytes());
}

}  // namespace
}  // namespace cuaudit::test
