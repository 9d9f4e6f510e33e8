// The error for a file that cannot be read as a journal or log.
#pragma once

#include <stdexcept>

namespace cuaudit::journal {

// Not a journal or log, too large, or of a newer version. The message names the cause.
class FormatError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace cuaudit::journal
