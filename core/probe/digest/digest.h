// The digest, as the host and the GPU both define it.
//
// The bytes of a copy, rows joined, are cut into chunks and the last is padded with zeros. Each chunk is hashed with
// XXH3, weighted by its index, and added to one of eight parts. Sums can be taken in any order, and the parts tell in
// which eighth two digests differ.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define CUAUDIT_BOTH __host__ __device__ __forceinline__
#else
#define CUAUDIT_BOTH inline
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has no device code
namespace cuaudit::probe {

inline constexpr std::uint64_t chunk_size = 4096;
inline constexpr unsigned part_count = 8;

CUAUDIT_BOTH constexpr std::uint64_t chunks_in(std::uint64_t bytes) { return (bytes + chunk_size - 1) / chunk_size; }
CUAUDIT_BOTH constexpr std::uint64_t part_of(std::uint64_t chunk, std::uint64_t chunks) {
  return chunk * part_count / chunks;
}
CUAUDIT_BOTH constexpr std::uint64_t weighted(std::uint64_t hash, std::uint64_t chunk) {
  return hash * (2 * chunk + 1);
}

struct Parts {
  std::uint64_t sums[part_count] = {};
};

// XXH3 takes any 192 bytes of high entropy as its secret. These come from SplitMix64.
struct Secret {
  std::uint64_t words[24] = {};
};

constexpr Secret make_secret() {
  Secret secret;
  std::uint64_t state = 0;
  for (std::uint64_t& word : secret.words) {
    word = state += 0x9E3779B97F4A7C15U;
    word = (word ^ (word >> 30U)) * 0xBF58476D1CE4E5B9U;
    word = (word ^ (word >> 27U)) * 0x94D049BB133111EBU;
    word ^= word >> 31U;
  }
  return secret;
}

// Where the kernel leaves its result, in pinned memory.
struct alignas(128) Slot {
  Parts parts;
  std::uint32_t done;
  std::uint32_t gate;       // a stream may wait for it to grow; it never falls, so the slot can be reused before then
  std::uint32_t arrived;    // grows when the program's stream reaches its gate
  std::uint32_t abandoned;  // set by the host, which is about to open the gate itself
};

inline constexpr std::uint32_t slot_count = 4096;

// One end to be hashed.
struct DeviceJob {
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint64_t width, height;  // width == bytes if the rows are contiguous
  std::uint64_t pitch, slice;
  std::uint32_t slot;
};

inline constexpr std::uint32_t no_gate = UINT32_MAX;

// A block may start reading for this long after its gate was abandoned.
inline constexpr std::uint64_t gate_answer_nanoseconds = 500'000;

// How a kernel finds the slots, and the gate that it opens when it has finished.
struct Signal {
  std::uint64_t slots = 0;  // the device's address of the first
  std::uint32_t gate = no_gate;
  std::uint32_t value = 0;
};

inline constexpr unsigned job_limit = 8;

struct DigestArguments {
  DeviceJob jobs[job_limit];
  Signal signal;
};

// One contiguous end among many, in pinned memory.
struct TableRow {
  std::uint64_t address;
  std::uint64_t bytes;
  Parts parts;
};

struct TableArguments {
  std::uint64_t rows;
  Signal signal;
};

inline constexpr unsigned threads_per_row = 64;
inline constexpr unsigned threads_per_block = 256;
inline constexpr unsigned lanes_per_chunk = 4;

}  // namespace cuaudit::probe
// NOLINTEND(modernize-avoid-c-arrays)
