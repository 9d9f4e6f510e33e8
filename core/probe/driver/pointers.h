// Where an address points, by the driver's word and then the host's.
#pragma once

#include <functional>

#include "core/model/operation.h"

namespace cuaudit::probe {

struct Located {
  PointerInfo pointer;
  Handle context{};          // none for pools and mappings
  Address device_address{};  // by which the current context reaches it
};

// Unknown unless it is the driver's memory.
Located locate(Address address);

// By which a kernel reaches the end; 0 if it cannot.
Address device_address_of(const Endpoint& end);

PointerInfo describe_pointer(Address address);

// For a value that may not be a pointer at all: makes no system call, and says unknown rather than unmapped.
PointerInfo describe_word(std::uint64_t word);
bool looks_like_pointer(std::uint64_t word);

inline constexpr std::uint64_t lowest_image = 0x400000;
inline constexpr unsigned address_bits = 47;

// The part of that test which rules out most numbers.
constexpr bool is_in_address_space(std::uint64_t word) {
  return word >= lowest_image && word < std::uint64_t{1} << address_bits;
}

// What the audit knows of an address, which is cheaper to ask than the driver. May be empty.
using KnownMemory = std::function<Memory(Address)>;

// For a kernel's argument, which is `surely_pointer` or only a word.
Memory memory_at(Address address, bool surely_pointer, const KnownMemory& known);

// Answers are cached, so this must follow every allocation and free.
void memory_changed();
// Grows with each of those.
std::uint64_t memory_generation();

// Fills in the places of an end.
void examine(Endpoint& end);

// Lists the pointers in the data that a copy uploads, within that distance of its ends.
void find_pointers(Copy& copy, Bytes distance = searched_at_each_end);

}  // namespace cuaudit::probe
