#include "core/probe/driver/pointers.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include <utility>
#include "core/platform/host_memory.h"
#include "core/probe/driver/driver.h"
#include "core/probe/probes.h"

namespace cuaudit::probe {
namespace {

constexpr Bytes word_size = sizeof(void*);
constexpr Bytes cache_line = 64;
constexpr Bytes block_size = 4 * cache_line;
constexpr std::size_t most_lookups = 128;

template <class Answer>
struct Cached {
  Address address{};
  std::uint64_t generation = 0;
  Answer answer{};
};

// Each thread of the program pays for these with its stack, and may have asked for the least that there can be.
template <class Answer>
Cached<Answer>& entry_for(Address address) {
  static thread_local std::array<Cached<Answer>, 16> cache;
  return cache[(raw(address) * 0x9E3779B97F4A7C15U) >> 60U];
}

Located ask_driver(const Driver& api, Address address) {
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_CONTEXT,
                        CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
  unsigned type = 0;
  unsigned managed = 0;
  Located found;
  std::array<void*, attributes.size()> values{&type,
                                              &managed,
                                              &found.pointer.device,
                                              &found.pointer.block.begin,
                                              &found.pointer.block.size,
                                              &found.context,
                                              &found.device_address};
  if (api.cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), raw(address)) != CUDA_SUCCESS ||
      type == 0)
    return {};
  found.pointer.memory = type == CU_MEMORYTYPE_HOST ? Memory::pinned : Memory::device;
  if (managed != 0) found.pointer.memory = Memory::managed;
  if (!found.pointer.block.contains(address)) found.pointer.block = {};
  return found;
}

bool is_near(std::uint64_t word, const void* landmark, std::uint64_t distance) {
  return word - raw(address_of(landmark)) + distance < 2 * distance;
}

std::uint64_t word_at(const std::byte* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// False only if no word of the block is in the address space. It has no comparison, so that SSE2 can do it.
bool may_hold_address(const std::byte* block) {
  for (Bytes line = 0; line < block_size; line += cache_line) __builtin_prefetch(block + 16 * cache_line + line);
  std::uint64_t borrows = 0;
  for (Bytes offset = 0; offset < block_size; offset += word_size)
    borrows |= ((word_at(block + offset) - lowest_image) >> address_bits) - 1;
  return borrows >> 63U != 0;
}

}  // namespace

Located locate(Address address) {
  const Driver* api = driver();
  if (api == nullptr || address == Address{}) return {};
  auto& entry = entry_for<Located>(address);
  const std::uint64_t now = memory_generation();
  if (entry.address == address && entry.generation == now) return entry.answer;
  // The copies of a batch or a burst mostly lie in the same few blocks. Those with a context have no holes.
  static thread_local std::array<Cached<Located>, 2> blocks;
  for (const auto& [known, generation, answer] : blocks) {
    if (generation != now || !answer.pointer.block.contains(address)) continue;
    return {answer.pointer, answer.context, Address{raw(answer.device_address) + (address - known)}};
  }
  const Located found = ask_driver(*api, address);
  if (found.device_address != Address{} && found.context != Handle{})
    blocks[1] = std::exchange(blocks[0], {address, now, found});
  if (found.device_address != Address{}) entry = {address, now, found};
  return found;
}

Address device_address_of(const Endpoint& end) {
  return end.pointer.memory == Memory::pinned ? locate(end.address).device_address : end.address;
}

void memory_changed() { probes().memory_generation.fetch_add(1, std::memory_order_release); }

std::uint64_t memory_generation() { return probes().memory_generation.load(std::memory_order_acquire); }

PointerInfo describe_pointer(Address address) {
  if (address == Address{}) return {Memory::unmapped};
  if (const PointerInfo place = locate(address).pointer; place.memory != Memory::unknown) return place;
  if (const PointerInfo place = platform::describe_host_pointer(address); place.memory != Memory::unknown) return place;
  // Without the driver's word, unreadable memory may be the GPU's and readable memory may be pinned.
  if (driver() == nullptr) return {};
  return {platform::is_readable({address, 1}) ? Memory::pageable : Memory::unmapped};
}

// Pointers lie near the stack, near the libraries or near the program's own heap. CUDA's pools and mappings also use
// low addresses, which only their alignment tells from a pair of small integers.
bool looks_like_pointer(std::uint64_t word) {
  static const void* const heap_start = sbrk(0);
  constexpr std::uint64_t terabyte = std::uint64_t{1} << 40U;
  constexpr std::uint64_t cuda_low_reservation = std::uint64_t{1} << 33U;
  if (!is_in_address_space(word)) return false;
  return word >= 126 * terabyte || is_near(word, &most_lookups, 2 * terabyte) ||
         is_near(word, heap_start, terabyte / 256) ||
         (word >= cuda_low_reservation && word < 2 * terabyte && word % 256 == 0 && word % (1ULL << 32U) >= 1U << 21U);
}

PointerInfo describe_word(std::uint64_t word) {
  const PointerInfo place = locate(Address{word}).pointer;
  return place.memory != Memory::unknown ? place : platform::describe_host_pointer(Address{word});
}

Memory memory_at(Address address, bool surely_pointer, const KnownMemory& known) {
  auto& entry = entry_for<Memory>(address);
  const std::uint64_t now = memory_generation();
  if (entry.address == address && entry.generation == now) return entry.answer;
  Memory memory = known && address != Address{} ? known(address) : Memory::unknown;
  if (memory == Memory::unknown)
    memory = (surely_pointer ? describe_pointer(address) : describe_word(raw(address))).memory;
  if (memory >= Memory::pinned) entry = {address, now, memory};
  return memory;
}

void examine(Endpoint& end) {
  if (end.declared == DeclaredKind::array) {
    end.pointer = {Memory::array};
  } else if (end.declared != DeclaredKind::symbol) {
    end.pointer = describe_pointer(end.address);
  }
  const bool may_be_variable = end.pointer.memory == Memory::stack || end.pointer.memory == Memory::global ||
                               (end.pointer.memory == Memory::heap && end.declared == DeclaredKind::device);
  if (!may_be_variable || raw(end.address) % sizeof(void*) != 0) return;
  const std::uint64_t word = *as_pointer<const std::uint64_t*>(end.address);
  if (!looks_like_pointer(word)) return;
  const PointerInfo pointee = describe_word(word);
  if (pointee.block.begin == Address{word}) end.pointee = pointee;
}

void find_pointers(Copy& copy, Bytes distance) {
  const Endpoint& from = copy.from;
  const Bytes bytes = copy.shape.flat() ? copy.shape.bytes() : copy.shape.width;
  if (!is_host(from.pointer.memory) || is_on_host(copy.to) ||
      !platform::is_readable({from.address, bytes}, from.pointer))
    return;
  const auto* data = as_pointer<const std::byte*>(from.address);
  std::size_t lookups = 0;
  const auto search = [&](Bytes begin, Bytes end) {
    for (Bytes block = begin; block < end; block += block_size) {
      if (end - block >= block_size && !may_hold_address(data + block)) continue;
      for (Bytes offset = block; offset + word_size <= std::min(block + block_size, end); offset += word_size) {
        const std::uint64_t word = word_at(data + offset);
        if (!is_in_address_space(word) || !looks_like_pointer(word)) continue;
        if (++lookups > most_lookups) return;
        const Memory memory = describe_word(word).memory;
        if (memory != Memory::unknown) copy.pointers.push_back({offset, Address{word}, memory});
      }
    }
  };
  if (bytes <= 2 * distance) {
    search(0, bytes);
  } else {
    search(0, distance);
    search((bytes - distance) / word_size * word_size, bytes);
  }
  const bool partly_searched = lookups > most_lookups || bytes > 2 * distance || !copy.shape.flat();
  copy.more_pointers = partly_searched && std::any_of(copy.pointers.begin(), copy.pointers.end(),
                                                      [](const Embedded& each) { return !is_pageable(each.memory); });
}

}  // namespace cuaudit::probe
