// The arguments that a call has on the stack, for wrappers that do not know how many there are.
#pragma once

#include <array>
#include <cstring>

#include "core/platform/host_memory.h"
#include "core/record/isolation.h"

namespace cuaudit::interpose {

using Word = std::uint64_t;

// As a last parameter, it lies over the caller's stack.
template <std::size_t count>
struct StackWords {
  std::array<Word, count> words;
};

// A coroutine's stack can end within the words, though not within the call's own arguments. The return address lies
// just below them, so its page can be read.
template <std::size_t count>
__attribute__((no_sanitize("address"))) StackWords<count> readable_part(const StackWords<count>& words) {
  const Range all{address_of(&words), sizeof words};
  const Bytes in_page = (page_size - raw(all.begin) % page_size) % page_size;
  bool readable = in_page >= all.size;
  if (!readable) record::run_isolated([&] { readable = platform::is_readable(all, {Memory::stack}); });
  if (readable) return words;
  StackWords<count> part{};
  std::memcpy(&part, &words, in_page);
  return part;
}

}  // namespace cuaudit::interpose
