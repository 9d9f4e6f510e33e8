// Subscribes through NVIDIA's Sanitizer API, which gives the callbacks that CUPTI does and can patch kernels too. Only
// one of the two can be active.
#pragma once

#include <string>

namespace cuaudit::sanitizer {

// While the driver starts. False if kernels cannot be traced. `option` is the value of --sanitizer.
bool subscribe(const std::string& option);

}  // namespace cuaudit::sanitizer
