// A launch's kernel name and arguments, from the driver's handle.
#pragma once

#include <array>
#include <memory>

#include "core/decode/request.h"
#include "core/model/operation.h"
#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {

using decode::KernelCall;

struct KernelInfo;

// For one thread. It remembers the kernels that it has met, which spares their launches a lock.
class KernelReader {
 public:
  void describe(Launch& launch, const KernelCall& call, int device, const KnownMemory& known = {});

 private:
  struct Met {
    void* function = nullptr;
    std::uint64_t modules = 0;
    std::shared_ptr<const KernelInfo> kernel;
  };

  const KernelInfo& find(const KernelCall& call, int device);

  std::array<Met, 512> met_;
};

// `function` may be null.
LaunchLimits limits_of(void* function, int device);

// Handles are reused once their module is gone.
void modules_changed();

}  // namespace cuaudit::probe
