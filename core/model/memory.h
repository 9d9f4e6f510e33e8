// The kinds of memory that an address can point into.
#pragma once

#include "core/model/names.h"

namespace cuaudit {

enum class Memory : std::uint8_t { unknown, unmapped, pageable, heap, stack, global, pinned, device, managed, array };
template <>
inline constexpr auto names_of<Memory> = spelled("unknown", "unmapped", "pageable", "heap", "stack", "global", "pinned",
                                                 "device", "managed", "array");

constexpr bool is_pageable(Memory memory) { return memory >= Memory::pageable && memory <= Memory::global; }
constexpr bool is_host(Memory memory) { return is_pageable(memory) || memory == Memory::pinned; }

}  // namespace cuaudit
