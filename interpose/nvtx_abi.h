// The parts of NVTX's binary interface that cuaudit uses. Most toolkits have no header for its memory API.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/model/basics.h"

namespace cuaudit::interpose::nvtx {

enum class MessageType : std::uint32_t { ascii = 1, registered = 3 };

struct EventAttributes {
  std::uint16_t version, size;
  std::uint32_t category, colour_type, colour, payload_type, reserved;
  std::uint64_t payload;
  MessageType message_type;
  const char* message;
};

// What a range's push or pop returns with no tool.
inline constexpr int no_tracking = -2;

enum class Module : std::uint32_t { core = 1, domains = 5 };
enum CoreSlot : unsigned { range_push_ex = 8, range_push = 9, range_push_wide = 10, range_pop = 11 };
enum DomainSlot : unsigned { domain_push = 4, domain_pop = 5, register_string = 10, domain_create = 12 };

inline constexpr std::uint32_t callbacks_table = 1;
struct Callbacks {
  std::size_t size;
  int (*slots_of)(Module module, void**** slots, unsigned* count);
};
using GetExportTable = const void* (*)(std::uint32_t id);

struct Segment {
  std::size_t id, slot_count;
  void** slots;
};
struct Extension {
  std::uint16_t version, size, module, compatibility;
  std::size_t segment_count;
  Segment* segments;
};

inline constexpr std::uint16_t memory_module = 1;
inline constexpr std::uint16_t memory_compatibility = 0x0102;
enum MemorySlot : unsigned {
  heap_register,
  heap_unregister,
  heap_reset,
  regions_register,
  regions_resize,
  regions_unregister,
  regions_name,
  memory_slot_count
};
inline constexpr std::uint32_t virtual_address = 1;

struct VirtualRange {
  Bytes size;
  Address begin;
};

struct Heap {
  std::uint32_t header, reserved, usage, type;
  std::size_t range_size;
  const VirtualRange* range;
};

// Items lie `stride` bytes apart.
template <class Item>
struct Items {
  std::size_t count, stride;
  const std::byte* first;

  const Item& operator[](std::size_t index) const { return *reinterpret_cast<const Item*>(first + index * stride); }
};

struct Registration {
  std::uint32_t header, type;
  Address heap;
  Items<VirtualRange> items;
  Address* handles;
};

template <class Item>
struct Batch {
  std::uint32_t header, type;
  Items<Item> items;
};

struct RegionName {
  std::uint32_t reference_type;
  MessageType name_type;
  Address region;
  const char* name;
};

}  // namespace cuaudit::interpose::nvtx
