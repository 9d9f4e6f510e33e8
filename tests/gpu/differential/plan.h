// A sequence of CUDA calls as data. Each lane is a thread with buffers and streams of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

using Word = std::uint32_t;

constexpr int max_lanes = 3, max_rows = 1024, columns = 128;
constexpr int buffers_per_lane = 5;  // the first is always pageable
constexpr int few_streams = 4;       // legacy, blocking, non-blocking and per-thread
constexpr int many_streams = 32;     // the others are blocking and non-blocking in turn
constexpr int non_blocking_stream = 2;

enum class Memory { pageable, pinned, registered, managed, device, pooled, symbol, array };

enum class Api { linear, pitched, volume, peer, to_symbol, from_symbol, to_array, from_array };

enum class Action {
  scribble,  // the host writes `to`
  check,     // the host reads `from`
  copy,
  fill,
  mix,        // a kernel
  mix_slice,  // a kernel on a slice of `to`
  graph,      // a copy and a kernel, captured and launched
  host_function,
  order,  // `stream` waits for `other_stream` through an event
  synchronize_stream,
  synchronize_event,
  poll_stream,
  synchronize_device,
};

// A kernel that waits for the host while a copy is made.
enum class Gate {
  none,
  ahead,      // in the copy's stream; it ends once the copy is queued
  fills_gpu,  // on every multiprocessor; it ends once the copy has
};

// In words. A linear copy has one row, which may be longer than `columns`.
struct Region {
  int to_offset = 0, from_offset = 0;
  int width = 0, height = 1;
};

struct Step {
  Action action{};
  int lane = 0;
  int stream = 0, other_stream = 0;
  int to = 0, from = 0;
  Word value = 0;  // the seed of a scribble, the byte of a fill, the salt of a mix or the digest that a check expects
  Api api{};
  bool async = false;
  Gate gate = Gate::none;
  Region region;
  bool changes_every_word = false;  // so that losing any part of the copy shows
};

struct Lane {
  int rows = 0;
  int streams = few_streams;
  std::vector<Memory> buffers;

  [[nodiscard]] int words() const { return rows * columns; }
};

struct Plan {
  std::vector<Lane> lanes;
  std::vector<Step> steps;
};

// What the kernel does to each word.
constexpr Word mixed(Word to, Word from, Word salt) { return to * 2654435761U + from + salt; }

inline void scribble(Word* words, int count, Word seed) {
  for (int i = 0; i < count; i++) words[i] = seed = seed * 1664525U + 1013904223U;
}

inline Word digest(const Word* words, int count) {
  Word sum = 0;
  for (int i = 0; i < count; i++) sum = (sum ^ sum >> 15 ^ words[i]) * 16777619U;
  return sum;
}
