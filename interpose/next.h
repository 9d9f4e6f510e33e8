// The definition of a function that a wrapper stands in for.
#pragma once

#include <dlfcn.h>

#include <atomic>

namespace cuaudit::interpose {

template <class Function>
class Next {
 public:
  explicit constexpr Next(const char* name) : name_(name) {}

  Function* get() {
    if (function_ == nullptr) function_ = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
    return function_;
  }

 private:
  const char* name_;
  std::atomic<Function*> function_{nullptr};
};

}  // namespace cuaudit::interpose
