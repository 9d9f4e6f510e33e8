#include "cli/log_input.h"

#include <cerrno>
#include <system_error>

#include "core/model/format_error.h"

namespace cuaudit::cli {

LogInput::LogInput(std::string path) : path_(std::move(path)), in_(path_, std::ios::binary) {
  if (!in_) throw std::system_error(errno, std::generic_category(), path_);
  if (std::filesystem::is_directory(path_))
    throw std::invalid_argument(path_ + " is a folder, not a log; `cuaudit report` reads folders of journals");
}

journal::LogEnding LogInput::read(const journal::LogVisitor& visitor) {
  try {
    return journal::read_log(in_, visitor);
  } catch (const FormatError& error) {
    throw std::invalid_argument(path_ + ": " + error.what());
  }
}

Bytes LogInput::size() const { return std::filesystem::is_regular_file(path_) ? std::filesystem::file_size(path_) : 0; }

Bytes LogInput::position() {
  return static_cast<Bytes>(std::max<std::streamoff>(in_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in), 0));
}

}  // namespace cuaudit::cli
