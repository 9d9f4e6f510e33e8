// The layout of a journal, version 3. docs/formats.md describes it in words.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/model/process_record.h"

namespace cuaudit::journal {

inline constexpr std::array<char, 8> magic{'c', 'u', 'a', 'u', 'd', 'i', 't', '\n'};
inline constexpr std::uint32_t version = 3;
inline constexpr std::string_view journal_extension = ".journal";
inline constexpr std::string_view draft_extension = ".draft";
inline constexpr std::string_view unwritten_extension = ".unwritten";  // in place of a journal that found no room
inline constexpr std::string_view events_extension = ".events";
inline constexpr std::string_view cubin_extension = ".cubin";

inline constexpr std::size_t header_size = 12288;
inline constexpr std::size_t size_limit = std::size_t{64} << 20U;
inline constexpr std::size_t cubin_size_limit = std::size_t{512} << 20U;  // of all that lie beside one journal

enum class Phase : std::uint32_t { running, report_wanted, report_done };

// The call that one thread is inside. Each has a cache line, since threads write theirs on every call.
struct alignas(64) ThreadSlot {
  SiteId site;
};

struct Header {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::int32_t pid;
  std::uint64_t used;  // bytes of the file, header included, that hold whole entries
  std::uint32_t exited;
  std::uint32_t cut;
  std::int32_t exit_status;
  Phase phase;
  std::int32_t report_status;  // what the reporter asks the process to exit with
  FindingId last_failure;
  alignas(64) Totals totals;
  alignas(256) MemoryCurve memory;
  alignas(2048) RunningLaunches running;
  alignas(4096) std::array<ThreadSlot, 128> threads;
};
static_assert(sizeof(Header) == header_size);

enum class Kind : std::uint32_t {
  process = 1,  // JSON
  module,       // build id, a zero byte, then the path's own bytes
  stack,        // JSON; the nth is site n
  finding,      // an eight-byte count, then JSON
  stats,        // CopyStats
  history,      // BufferHistory
  kernel,       // a name; the nth is kernel n
  launches,     // KernelLaunches
  values,       // CopyValues
  unchecked,    // an eight-byte count, then JSON
  superseded,   // a finding of which there is a newer entry
};
static_assert(sizeof(CopyStats) == 232 && sizeof(BufferHistory) == 712 && sizeof(KernelLaunches) == 16 &&
                  sizeof(CopyValues) == 80,
              "these sizes belong to the format");

// An entry starts on a multiple of eight bytes.
struct EntryHead {
  Kind kind;
  std::uint32_t size;  // of the payload
};

constexpr std::size_t entry_size(std::size_t payload) { return sizeof(EntryHead) + (payload + 7) / 8 * 8; }

// For words of the header that another process reads or writes.
template <class Word>
Word load_shared(const Word& word) {
  Word value{};
  __atomic_load(&word, &value, __ATOMIC_ACQUIRE);
  return value;
}

template <class Word>
void store_shared(Word& word, std::type_identity_t<Word> value) {
  __atomic_store(&word, &value, __ATOMIC_RELEASE);
}

}  // namespace cuaudit::journal
