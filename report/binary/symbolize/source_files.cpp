#include "report/binary/symbolize/source_files.h"

#include <filesystem>
#include <fstream>

namespace cuaudit::report {
namespace {

constexpr std::uintmax_t largest_file = 16U << 20U;
constexpr std::size_t longest_line = 400;

std::vector<std::string> read_lines(const std::string& file) {
  std::error_code error;
  // Fails for anything but a regular file. Files of /proc pass, but claim to be empty.
  const auto size = std::filesystem::file_size(file, error);
  if (error || size == 0 || size > largest_file) return {};
  std::ifstream stream(file);
  std::vector<std::string> lines;
  for (std::string text; std::getline(stream, text);) {
    if (text.ends_with('\r')) text.pop_back();
    lines.push_back(text.substr(0, longest_line));
  }
  return lines;
}

}  // namespace

std::string SourceFiles::line_of(const Frame& frame) {
  if (frame.line <= 0) return {};
  const auto [entry, fresh] = lines_.try_emplace(frame.file);
  if (fresh) entry->second = read_lines(frame.file);
  const auto index = static_cast<std::size_t>(frame.line - 1);
  return index < entry->second.size() ? entry->second[index] : "";
}

}  // namespace cuaudit::report
