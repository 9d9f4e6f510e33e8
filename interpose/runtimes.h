// Finds the real function behind a wrapper. Several runtimes can share a process, so it depends on who calls.
#pragma once

#include <array>
#include <functional>
#include <string>

#include "core/model/apis.h"
#include "core/model/basics.h"
#include "core/record/runtime.h"

namespace cuaudit::interpose {

struct LinkedRuntime {
  // `find` gives the address of one of the runtime's functions, or null.
  LinkedRuntime(const std::function<void*(const std::string&)>& find, bool is_static);

  record::Runtime facts;
  std::array<std::array<void*, 2>, api_count> functions{};  // plain and per-thread
};

// The name under which a runtime exports an API; empty if it has no such variant.
std::string exported_name(Api api, bool per_thread);

// Null if no shared runtime is loaded.
const LinkedRuntime* shared_runtime_for(Address caller) noexcept;

}  // namespace cuaudit::interpose
