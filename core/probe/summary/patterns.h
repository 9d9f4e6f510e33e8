// What --deep puts in new memory and in redzones, as a function of the address.
//
// Both are NaN in every floating type, and far from any common integer.
#pragma once

#include "core/probe/digest/digest.h"

namespace cuaudit::probe {

// Memory is read and written in aligned units of eight bytes.
inline constexpr std::uint64_t unit_size = 8;

inline constexpr std::uint64_t nan_poison = 0x7FF57FF57FF57FF5;
inline constexpr std::uint32_t redzone_word = 0x7FF67FE8;
inline constexpr std::uint32_t redzone_variants = 7;  // the bits that vary

// It varies, so that a kernel which copies one buffer's redzone into another's changes that.
CUAUDIT_BOTH constexpr std::uint64_t redzone_at(std::uint64_t address) {
  const std::uint64_t bits = address / unit_size * 0x9E3779B97F4A7C15U >> 58U;
  return (redzone_word | bits >> 3U) << 32U | redzone_word | (bits & redzone_variants);
}

// The bytes of the unit at `address` that lie from `begin` up to `end`.
CUAUDIT_BOTH constexpr std::uint64_t byte_mask(std::uint64_t address, std::uint64_t begin, std::uint64_t end) {
  if (begin >= address + unit_size || end <= address) return 0;
  const std::uint64_t from_begin = begin <= address ? UINT64_MAX : UINT64_MAX << 8 * (begin - address);
  return end >= address + unit_size ? from_begin : from_begin & ~(UINT64_MAX << 8 * (end - address));
}

// The argument of the kernel that writes them. The units from `first` up to `last` are written.
struct PoisonJob {
  std::uint64_t first, last;
  std::uint64_t begin, end;  // of the buffer; the rest is redzone
  Signal signal;
};

CUAUDIT_BOTH constexpr std::uint64_t new_unit(const PoisonJob& job, std::uint64_t address) {
  const std::uint64_t inside = byte_mask(address, job.begin, job.end);
  return inside == UINT64_MAX ? nan_poison : (nan_poison & inside) | (redzone_at(address) & ~inside);
}

}  // namespace cuaudit::probe
