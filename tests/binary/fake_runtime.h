// Stands in for the CUDA runtime, to take real stacks where there is no GPU.
#pragma once

#include <filesystem>
#include <vector>

#include "core/model/site.h"

namespace cuaudit::report {

struct Trace {
  std::vector<Module> modules;
  std::vector<Stack> stacks;
};

// Runs run_all() of a plugin. Every call succeeds.
Trace trace_plugin(const std::filesystem::path& plugin);

}  // namespace cuaudit::report
