// Under a bare preload: the detached `cuaudit watch` process, which reports however this one ends.
#pragma once

#include <filesystem>

namespace cuaudit::record {

// Returns its process id. The program's wait() and SIGCHLD never see it. Throws std::system_error.
int start_reporter(const std::filesystem::path& journal, bool keep_journals);

}  // namespace cuaudit::record
