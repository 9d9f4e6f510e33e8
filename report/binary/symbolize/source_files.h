// The text of source lines. Each file is read once.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/model/site.h"

namespace cuaudit::report {

class SourceFiles {
 public:
  // Empty if the file cannot be read, is over 16 MiB or has no such line.
  std::string line_of(const Frame& frame);

 private:
  std::unordered_map<std::string, std::vector<std::string>> lines_;
};

}  // namespace cuaudit::report
