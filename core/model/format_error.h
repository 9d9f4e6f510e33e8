// The error for a file that cannot be read.
#pragma once

#include <stdexcept>

namespace cuaudit {

// Not of the expected format, too large, or of a newer version. The message names the cause.
class FormatError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace cuaudit
