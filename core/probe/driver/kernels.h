// A launch's kernel name and arguments, from the driver's handle.
#pragma once

#include <memory>

#include <cuda.h>
#include <mutex>
#include <unordered_map>
#include "core/decode/request.h"
#include "core/model/direct_mapped.h"
#include "core/model/operation.h"
#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {

using decode::KernelCall;

struct KernelInfo;

// What the driver has said of each kernel.
class KernelCache {
 public:
  std::shared_ptr<const KernelInfo> find(const KernelCall& call, int device);
  void clear();

 private:
  std::mutex lock_;
  std::unordered_map<void*, std::shared_ptr<const KernelInfo>> kernels_;
};

// For one thread. It remembers recent kernels, so that their launches take no lock.
class KernelReader {
 public:
  void describe(Launch& launch, const KernelCall& call, int device, const KnownMemory& known = {});

 private:
  struct Entry {
    std::uint64_t modules = 0;  // the generation, which starts at 1
    std::shared_ptr<const KernelInfo> kernel;
  };

  const KernelInfo& find(const KernelCall& call, int device);

  DirectMapped<Entry, 512> recent_;
};

// Of a kernel's handle or a function's; 0 if unknown.
std::uint32_t kernel_attribute(void* function, CUfunction_attribute attribute, int device);

// Loads the kernel into the current context, as its launch would. Null if it cannot be.
Handle load_module_of(void* function);

// `function` may be null.
LaunchLimits limits_of(void* function, int device);

// Handles are reused once their module is gone.
void modules_changed();

}  // namespace cuaudit::probe
