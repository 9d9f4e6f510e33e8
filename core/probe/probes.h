// The one object through which probes reach the driver, with all that they remember of it.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "core/probe/driver/cuda_pages.h"
#include "core/probe/driver/driver.h"
#include "core/probe/driver/kernels.h"
#include "core/probe/driver/module_parameters.h"
#include "core/probe/trace/modules.h"
#include "core/probe/verify/gates.h"
#include "core/probe/verify/scratch.h"

namespace cuaudit::probe {

struct Probes {
  // Empty: the copy that the program loads, once it has. Null: no driver is to be called.
  std::optional<const Driver*> chosen_driver;
  std::atomic<const Driver*> loaded_driver{nullptr};

  // Threads cache answers for as long as these stay the same.
  std::atomic<std::uint64_t> memory_generation{1};
  std::atomic<std::uint64_t> module_generation{1};

  std::atomic<bool> has_managed_memory{false};  // or has had
  CudaPages cuda_pages;
  ModuleParameters module_parameters;
  KernelCache kernels;
  ScratchTable scratch;
  GateThread gates;
  std::atomic<Patcher*> patcher{nullptr};  // null unless kernels can be traced
  Modules modules;
};

Probes& probes();

// Starts again with that driver: none for --no-verify and in a forked child, or a fake in tests. The old object is
// left as it is, since a fork may have copied its locks while they were held.
void replace_probes(const Driver* driver);

}  // namespace cuaudit::probe
