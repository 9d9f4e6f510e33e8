// The command line, with the CUAUDIT_ variables beneath it.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/verbs.h"
#include "core/model/options.h"

namespace cuaudit::cli {

struct Invocation {
  Verb verb = Verb::run;
  Options options;
  std::vector<std::string> operands;
  std::map<std::string, std::string> run_variables;  // the flags that the audited processes need, as variables
  bool markdown = false;
  std::optional<double> tolerance;
};

// Empty once --help, --man or --version has been answered. Throws std::invalid_argument, naming what is wrong.
std::optional<Invocation> parse_arguments(std::span<const std::string> words);

}  // namespace cuaudit::cli
