// Where the user's CUPTI may be. cuaudit ships none.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cuaudit::platform {

// Names to give to dlopen, best first. `option` is the value of --cupti: a path stands alone, and `off` gives none.
// `prefix` is the folder that holds cuaudit's own bin and lib.
std::vector<std::string> cupti_candidates(const std::string& option, const std::filesystem::path& prefix);

// The same for the Sanitizer API, and --sanitizer.
std::vector<std::string> sanitizer_candidates(const std::string& option, const std::filesystem::path& prefix);

}  // namespace cuaudit::platform
