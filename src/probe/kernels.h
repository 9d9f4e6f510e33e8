// A launch's kernel name and arguments, from the driver's handle.
#pragma once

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

void describe(Launch& launch, const KernelCall& call, int device, const KnownMemory& known = {});

// `function` may be null.
LaunchLimits limits_of(void* function, int device);

// Handles are reused once their module is gone.
void modules_changed();

}  // namespace cuaudit::probe
