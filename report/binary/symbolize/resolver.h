// Turns a raw stack into the user's line, and tells whether the call's status was read.
#pragma once

#include <memory>
#include <span>

#include "core/model/site.h"

namespace cuaudit::report {

// Keeps the files that it opens, so one resolver should serve every process of a report. Not thread-safe.
class Resolver {
 public:
  Resolver();
  ~Resolver();
  Resolver(const Resolver&) = delete;
  Resolver& operator=(const Resolver&) = delete;

  // A module that is missing, rebuilt or malformed gives module+offset and StatusUse::unknown.
  Site resolve(std::span<const Module> modules, const Stack& stack, bool analyse_status);

  // Its callers are the functions that the code is inlined into.
  Site resolve(const KernelCode& code);

  // Puts the stack's Python frames and test, if it has any, on the site of its native frames.
  Site add_python(Site site, const Stack& stack);

 private:
  class Cache;
  std::unique_ptr<Cache> cache_;
};

}  // namespace cuaudit::report
