// The files that options name for reports and logs.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace cuaudit::cli {

// `pattern` may hold %p, %q{VAR} and %%; "-" is standard output. Errors name the option and the file.
struct OutputFile {
  std::string_view option;
  std::string pattern;

  // Changes nothing on disk. Throws std::invalid_argument if the file could not be written now, or is one that
  // no report should replace.
  void check() const;

  // Throws std::invalid_argument if this is the same regular file as `other`, which is `what`.
  void check_is_not(const std::string& other, std::string_view what) const;

  // Complains and returns false if the file is not written whole.
  [[nodiscard]] bool write(int pid, const std::function<void(std::ostream&)>& fill) const;
};

// Throws std::invalid_argument.
std::string expand_file_name(std::string_view pattern, int pid);

}  // namespace cuaudit::cli
