// A launch's kernel name and arguments, from the driver's handle.
#pragma once

#include <array>
#include <memory>

#include "model/operation.h"
#include "probe/places.h"

namespace cuaudit::probe {

// What a driver launch is given. `function` is a CUfunction or a CUkernel.
struct KernelCall {
  void* function = nullptr;
  void** parameters = nullptr;
  void** extra = nullptr;
  const char* symbol = nullptr;  // mangled; asked of the driver if null
};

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
