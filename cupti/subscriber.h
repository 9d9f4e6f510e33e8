// Subscribes to CUPTI, which sees static runtimes, the driver API and NVIDIA's libraries.
#pragma once
#include <string>

namespace cuaudit::cupti {

// Has the driver call `attach` when the program starts it, unless another tool has asked for the same.
void request_attachment();

// Loads the user's CUPTI and subscribes. If it cannot, the report says what was not seen.
// Under --deep it first tries `subscribe_to_trace`, which stands in for CUPTI.
void attach(bool (*subscribe_to_trace)(const std::string& option)) noexcept;

}  // namespace cuaudit::cupti
