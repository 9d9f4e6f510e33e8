// Small named types that every stage shares.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

namespace cuaudit {

enum class Address : std::uint64_t {};  // in the audited process, host or device
enum class Handle : std::uint64_t {};   // of a context, stream, event, graph or kernel
enum class Digest : std::uint64_t {};
enum class CopyId : std::uint64_t {};  // pairs a copy with its completion

// Ids count from 1 within one process.
enum class SiteId : std::uint32_t { none };
enum class FindingId : std::uint32_t { none };
enum class KernelId : std::uint32_t { none };
enum class BufferId : std::uint64_t { none };

using Bytes = std::uint64_t;

inline constexpr Bytes page_size = 4096;
using Tick = std::uint64_t;  // the number of calls that a process had recorded at some moment

template <class Enum>
constexpr auto raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

// Saturates, so that an absurd size never wraps round into a range that looks valid.
constexpr Bytes plus(Bytes a, Bytes b) { return a + b < a ? UINT64_MAX : a + b; }
constexpr Bytes times(Bytes a, Bytes b) {
  Bytes product = 0;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

constexpr Address operator+(Address address, Bytes offset) { return Address{plus(raw(address), offset)}; }
constexpr Bytes operator-(Address later, Address earlier) { return raw(later) - raw(earlier); }

inline Address address_of(const volatile void* pointer) { return Address{reinterpret_cast<std::uintptr_t>(pointer)}; }
inline Handle handle_of(const void* pointer) { return Handle{reinterpret_cast<std::uintptr_t>(pointer)}; }

template <class Pointer = void*, class Enum>
Pointer as_pointer(Enum value) {
  return reinterpret_cast<Pointer>(raw(value));  // NOLINT(performance-no-int-to-ptr)
}

struct Range {
  Address begin{};
  Bytes size = 0;

  [[nodiscard]] constexpr Address end() const { return begin + size; }
  [[nodiscard]] constexpr bool contains(Address address) const { return address >= begin && address < end(); }
  [[nodiscard]] constexpr bool covers(Range other) const { return other.begin >= begin && other.end() <= end(); }
  [[nodiscard]] constexpr bool overlaps(Range other) const { return other.begin < end() && begin < other.end(); }
  bool operator==(const Range&) const = default;
};

// Returns an equal string that lives as long as the process.
std::string_view intern(std::string_view text);

}  // namespace cuaudit
