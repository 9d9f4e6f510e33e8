#include "cli/output_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "cli/messages.h"
#include "core/journal/format.h"
#include "core/model/format.h"

namespace cuaudit::cli {
namespace {

namespace fs = std::filesystem;

std::invalid_argument last_error() { return std::invalid_argument(std::generic_category().message(errno)); }

std::string variable_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr) throw std::invalid_argument(formatted("the variable {} is not set", name));
  return value;
}

// With the report's name forgotten, the option takes the next word of the command line.
void refuse_valuable(const fs::path& file, std::string_view option) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return;
  std::string head(64, '\0');
  std::ifstream(file, std::ios::binary).read(head.data(), static_cast<std::streamsize>(head.size()));
  const auto refuse = [&](const char* what) {
    throw std::invalid_argument(formatted("it is {}; give the option a file name of its own", what));
  };
  if (head.starts_with("\177ELF") || head.starts_with("#!")) refuse("a program");
  if (file.extension() == journal::journal_extension) refuse("a journal");
  if (option != "log" && head.find("\"cuaudit_log\"") != std::string::npos) refuse("a call log");
}

fs::path resolved(const std::string& name) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::path(".") / name, ignored);
}

}  // namespace

std::string expand_file_name(std::string_view pattern, int pid) {
  std::string name;
  for (std::size_t at = pattern.find('%'); at != std::string_view::npos; at = pattern.find('%')) {
    name += pattern.substr(0, at);
    pattern.remove_prefix(at);
    if (pattern.starts_with("%p") || pattern.starts_with("%%")) {
      name += pattern[1] == 'p' ? std::to_string(pid) : "%";
      pattern.remove_prefix(2);
    } else if (const std::size_t end = pattern.find('}'); pattern.starts_with("%q{") && end != std::string_view::npos) {
      name += variable_value(std::string(pattern.substr(3, end - 3)));
      pattern.remove_prefix(end + 1);
    } else {
      throw std::invalid_argument("% must begin %p, %q{VAR} or %%");
    }
  }
  return name += pattern;
}

void OutputFile::check() const {
  if (pattern.empty() || pattern == "-") return;
  try {
    const fs::path file = fs::path(".") / expand_file_name(pattern, getpid());
    std::error_code ignored;
    if (fs::is_directory(file, ignored)) throw std::invalid_argument("it is a folder");
    refuse_valuable(file, option);
    if (access(file.c_str(), W_OK) == 0) return;
    if (errno != ENOENT || access(file.parent_path().c_str(), W_OK | X_OK) != 0) throw last_error();
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(formatted("cannot write --{} {}: {}", option, pattern, error.what()));
  }
}

void OutputFile::check_is_not(const std::string& other, std::string_view what) const {
  if (pattern.empty() || pattern == "-" || other.empty() || other == "-") return;
  const fs::path file = resolved(expand_file_name(pattern, getpid()));
  std::error_code ignored;
  const bool same = fs::exists(file, ignored)
                        ? fs::is_regular_file(file, ignored) && fs::equivalent(file, other, ignored)
                        : file == resolved(other);
  if (same) throw std::invalid_argument(formatted("cannot write --{} {}: it is also {}", option, pattern, what));
}

bool OutputFile::write(int pid, const std::function<void(std::ostream&)>& fill) const {
  try {
    std::ofstream file;
    if (pattern != "-") file.open(expand_file_name(pattern, pid), std::ios::binary);
    std::ostream& out = pattern == "-" ? std::cout : file;
    if (out) fill(out);
    // Network file systems report a failed write only on closing.
    if (out.flush() && file.is_open()) file.close();
    if (!out) throw last_error();
    return true;
  } catch (const std::exception& error) {
    complain(formatted("cannot write --{} {}: {}", option, pattern, error.what()));
    return false;
  }
}

}  // namespace cuaudit::cli
