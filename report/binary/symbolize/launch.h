// Names the kernel of a <<<>>> launch, from the code that follows its configuration.
#pragma once

#include "report/binary/x86/binary.h"

namespace cuaudit::report {

// Starts where __cudaPushCallConfiguration returns. Empty if no symbol gives the name.
std::string kernel_launched_after(Binary& binary, Offset return_address);

}  // namespace cuaudit::report
