#include "cli/program_environment.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "cli/injection_sites.h"
#include "core/model/format.h"
#include "core/platform/startup.h"

namespace cuaudit::cli {
namespace {

namespace fs = std::filesystem;

std::string preload_entry() {
  const fs::path library = library_path();
  if (access(library.c_str(), R_OK) != 0) throw std::system_error(errno, std::generic_category(), library.string());
  if (library.string().find_first_of(" :$") == std::string::npos) return library;
  // The loader splits LD_PRELOAD at spaces and colons, expands $, and has no quoting. This descriptor stays open.
  const int folder = open(library.parent_path().c_str(), O_PATH | O_CLOEXEC);
  if (folder < 0) throw std::system_error(errno, std::generic_category(), library.string());
  return formatted("/proc/{}/fd/{}/{}", getpid(), folder, library.filename().string());
}

}  // namespace

// `pip install --target` leaves out lib, so the wheel has the library in libexec too.
fs::path library_path() {
  const fs::path prefix = platform::program_file().parent_path().parent_path();
  const fs::path usual = prefix / "lib/libcuaudit.so";
  const fs::path second = prefix / "libexec/libcuaudit.so";
  return !fs::exists(usual) && fs::exists(second) ? second : usual;
}

void export_variables(const Invocation& invocation, const fs::path& journal_folder) {
  const Options& options = invocation.options;
  auto variables = invocation.run_variables;
  variables[journal_folder_variable] = journal_folder;
  if (!options.inject.empty()) {
    variables["CUAUDIT_INJECT"] = format_injections(locate_injections(options.inject, invocation.operands.front()));
  }
  for (const auto& [option, variable, file] : {std::tuple("--cupti ", "CUAUDIT_CUPTI", options.cupti),
                                               std::tuple("--sanitizer ", "CUAUDIT_SANITIZER", options.sanitizer)}) {
    if (file.find('/') == std::string::npos) continue;
    if (access(file.c_str(), R_OK) != 0) throw std::system_error(errno, std::generic_category(), option + file);
    variables[variable] = fs::absolute(file);
  }
  const char* preloaded = std::getenv("LD_PRELOAD");
  variables["LD_PRELOAD"] =
      preload_entry() + (preloaded != nullptr && *preloaded != '\0' ? std::string(":") + preloaded : "");
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  unsetenv("CUAUDIT_OUT");
}

}  // namespace cuaudit::cli
