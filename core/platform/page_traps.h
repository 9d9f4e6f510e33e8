// Protects pages of the program's, and tells of each access to them. The access itself then goes ahead.
#pragma once

#include <vector>

#include "core/model/basics.h"

namespace cuaudit::platform {

struct Touch {
  Address address{};
  Address instruction{};
  bool writes = false;
};

// They run one at a time.
struct TrapHandlers {
  // Runs on the thread that made the access, with the page open. It must open any other that it reads. Returns whether
  // the pages are to stay protected.
  bool (*touched)(const Touch& touch);
  // All pages have been released, for whatever reason.
  void (*released)();
};

// False if there are too many ranges, or this thread blocks the signals. `pages` are whole pages.
bool trap_pages(Range pages, TrapHandlers handlers);
// Calls `last` first, as it would a handler.
void release_pages(void (*last)());

// For memory that is about to be given to a system call. They take no lock unless it has a protected page.
bool has_trapped_pages();
void release_pages_in(Range range);

// These two are for a handler. The stack is that of the access, as return addresses.
void open_page(Address address);
std::vector<Address> stack_of(const Touch& touch);

}  // namespace cuaudit::platform
