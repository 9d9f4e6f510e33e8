// Protects pages of the program's, and tells of each access to them. The access itself then goes ahead.
#pragma once

#include <vector>

#include "core/model/basics.h"

namespace cuaudit::platform {

inline constexpr Bytes page_size = 4096;

struct Touch {
  Address address{};
  Address instruction{};
  bool writes = false;
};

// Runs on the thread that made the access, one at a time and with the page open. It must open any other that it reads.
// Returns whether the pages are to stay protected.
using TouchHandler = bool (*)(const Touch& touch);

// False if there are too many ranges, or this thread blocks the signals. `pages` are whole pages.
bool trap_pages(Range pages, TouchHandler handler);
// Calls `last` first, as it would a handler.
void release_pages(void (*last)());

// These two are for a handler. The stack is that of the access, as return addresses.
void open_page(Address address);
std::vector<Address> stack_of(const Touch& touch);

}  // namespace cuaudit::platform
