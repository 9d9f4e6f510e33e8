// The table of options. Each is a flag of the command and a variable: --fail-on is CUAUDIT_FAIL_ON.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/injection.h"
#include "core/model/names.h"
#include "core/model/summary.h"

namespace cuaudit {

enum class FailOn : std::uint8_t { error, warning, never };
template <>
inline constexpr auto names_of<FailOn> = spelled("error", "warning", "never");

// Empty text means that the option was not given.
struct Options {
  std::string text, json, sarif, junit, html;
  std::optional<FailOn> fail_on;  // the default differs between the command and a bare preload
  int error_exitcode = 86;
  std::string out, log;
  std::string suppress, baseline;
  std::string source_root;
  std::vector<std::string> skip;
  std::string cupti;
  std::string sanitizer;
  std::string kernel;
  Element type{};
  std::vector<Injection> inject;
  bool copies = false;
  bool values = false;
  bool notes = false;
  bool command_lines = false;
  bool deep = false;
  bool no_verify = false;
  bool allow_no_cuda = false;
  bool require_verified = false;
};

struct OptionInfo {
  std::string_view name;        // without the dashes
  std::string_view value_name;  // empty for a switch
  bool shapes_run;              // acts in the audited process, so it means nothing to `report`, `replay` and `scan`
  std::string_view help;
  // Throws std::invalid_argument, saying what was expected. A switch takes 1, 0, true, false, yes, no, on or off.
  void (*set)(Options& options, std::string_view value);
};

std::span<const OptionInfo> option_table();

// "fail-on" gives "CUAUDIT_FAIL_ON".
std::string variable_for(const OptionInfo& option);

// Names the folder for journals. The command sets it, and so tells the library that the report is taken care of.
inline constexpr const char* journal_folder_variable = "CUAUDIT_JOURNALS";

struct ParsedOptions {
  Options options;
  std::vector<std::string> problems;  // one for each unknown CUAUDIT_ variable or bad value, naming it
};

ParsedOptions options_from_environment(const char* const* environment);

}  // namespace cuaudit
