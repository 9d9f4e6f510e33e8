// Looks for a statically linked CUDA runtime in a module's file.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace cuaudit::interpose {

// The runtime's functions by name, with their addresses before the load bias. None if the module has no static
// runtime, and an empty map if it has one but is stripped.
using FunctionOffsets = std::map<std::string, std::uint64_t, std::less<>>;
std::optional<FunctionOffsets> find_static_runtime(const char* file);

}  // namespace cuaudit::interpose
