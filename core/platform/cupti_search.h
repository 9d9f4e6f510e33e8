// Where the user's CUPTI may be. cuaudit ships none.
#pragma once

#include <string>
#include <vector>

namespace cuaudit::platform {

// Names to give to dlopen, best first. `option` is the value of --cupti: a path stands alone, and `off` gives none.
std::vector<std::string> cupti_candidates(const std::string& option);

}  // namespace cuaudit::platform
