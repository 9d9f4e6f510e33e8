// Tells the symbols of CUDA's APIs from a user's functions that are merely named like them.
#pragma once

#include <string_view>

namespace cuaudit::report {

// Without _v2, _ptds and the like.
std::string_view plain_api_name(std::string_view symbol);

// Any runtime or driver function that the toolkit's CUPTI headers list, and the entry points that only nvcc calls.
bool is_api(std::string_view symbol);

bool is_runtime_api(std::string_view symbol);
bool returns_status(std::string_view api);
bool takes_status(std::string_view api);
bool reads_last_error(std::string_view symbol);

// The first call that a <<<>>> launch makes, from the user's own line.
bool begins_launch(std::string_view symbol);

// The call with which a launch stub takes over what `begins_launch` set up.
bool continues_launch(std::string_view symbol);

}  // namespace cuaudit::report
