#include "core/model/options.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "core/model/text.h"

namespace cuaudit {
namespace {

template <std::string Options::*member>
void set_text(Options& options, std::string_view value) {
  options.*member = value;
}

template <bool Options::*member>
void set_switch(Options& options, std::string_view value) {
  const std::string_view word = trim(value);
  const bool on = word == "1" || word == "true" || word == "yes" || word == "on";
  const bool off = word == "0" || word == "false" || word == "no" || word == "off";
  if (!on && !off) throw std::invalid_argument("expected 1 or 0");
  options.*member = on;
}

void set_fail_on(Options& options, std::string_view value) {
  const auto level = value_named<FailOn>(trim(value));
  if (!level) throw std::invalid_argument("expected error, warning or never");
  options.fail_on = level;
}

void set_exit_code(Options& options, std::string_view value) {
  const auto code = parse_number(trim(value));
  if (!code || *code < 1 || *code > 255) throw std::invalid_argument("expected a number from 1 to 255");
  options.error_exitcode = static_cast<int>(*code);
}

void set_kernel(Options& options, std::string_view value) {
  options.kernel = trim(value);
  options.deep = true;
}

void set_type(Options& options, std::string_view value) {
  const auto type = value_named<Element>(trim(value));
  if (!type || *type == Element::unknown)
    throw std::invalid_argument("expected float16, bfloat16, float32, float64, int32 or int64");
  options.type = *type;
}

void set_skip(Options& options, std::string_view value) {
  options.skip.clear();
  for (const std::string_view pattern : split(value, ';')) {
    if (!trim(pattern).empty()) options.skip.emplace_back(trim(pattern));
  }
  if (options.skip.empty()) throw std::invalid_argument("expected a pattern");
}

void set_injections(Options& options, std::string_view value) { options.inject = parse_injections(value); }

constexpr auto option_rows = std::to_array<OptionInfo>({
    {"text", "FILE", false, "Write the text report there instead of to standard error", set_text<&Options::text>},
    {"json", "FILE", false, "Write a JSON report", set_text<&Options::json>},
    {"sarif", "FILE", false, "Write a SARIF 2.1.0 report", set_text<&Options::sarif>},
    {"junit", "FILE", false, "Write a JUnit XML report", set_text<&Options::junit>},
    {"html", "FILE", false, "Write a report as one offline HTML page", set_text<&Options::html>},
    {"fail-on", "LEVEL", false, "Fail the run on findings of this level: error, warning or never", set_fail_on},
    {"error-exitcode", "N", false, "The exit status of a run that fails on findings (86)", set_exit_code},
    {"copies", "", false, "List each copy site with its verdict", set_switch<&Options::copies>},
    {"values", "", false, "Keep and show the first bytes of each copy", set_switch<&Options::values>},
    {"notes", "", false, "Print notes in full", set_switch<&Options::notes>},
    {"command-lines", "", false, "Keep the programs' arguments in reports and logs",
     set_switch<&Options::command_lines>},
    {"suppress", "FILE", false, "Accept findings that match its rule:pattern lines", set_text<&Options::suppress>},
    {"baseline", "FILE", false, "Accept the findings of an earlier JSON report", set_text<&Options::baseline>},
    {"source-root", "DIR", false, "Give paths relative to this folder (the enclosing git checkout)",
     set_text<&Options::source_root>},
    {"skip", "PATTERN", false, "Place findings at the callers of the files or functions that match", set_skip},
    {"allow-no-cuda", "", false, "Pass a run in which no CUDA call was seen", set_switch<&Options::allow_no_cuda>},
    {"require-verified", "", false, "Fail a run in which a copy that succeeded was not verified",
     set_switch<&Options::require_verified>},
    {"out", "DIR", true, "Keep the journals there", set_text<&Options::out>},
    {"log", "FILE", true, "Write the calls that are seen, one JSON object a line", set_text<&Options::log>},
    {"deep", "", true, "Trace kernels for races, overruns and uninitialised reads, and follow NaNs",
     set_switch<&Options::deep>},
    {"kernel", "PATTERN", true, "Turn on --deep for the kernels whose names match, and trace all their launches",
     set_kernel},
    {"type", "TYPE", true, "Read buffers of unknown type as this one under --deep, such as float64", set_type},
    {"no-verify", "", true, "Observe only: hash nothing and make no driver call", set_switch<&Options::no_verify>},
    {"inject", "SPEC", true, "Make chosen calls fail or lose data", set_injections},
    {"cupti", "FILE", true, "Load this CUPTI library, or leave CUPTI to a profiler with `off`",
     set_text<&Options::cupti>},
    {"sanitizer", "FILE", true, "Trace kernels with this libsanitizer-public.so, or not at all with `off`",
     set_text<&Options::sanitizer>},
});

constexpr std::string_view prefix = "CUAUDIT_";

}  // namespace

std::span<const OptionInfo> option_table() { return option_rows; }

std::string variable_for(const OptionInfo& option) {
  std::string variable(prefix);
  for (const char letter : option.name) variable += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return variable;
}

ParsedOptions options_from_environment(const char* const* environment) {
  ParsedOptions parsed;
  for (; environment != nullptr && *environment != nullptr; environment++) {
    const auto [name, value] = split_once(*environment, '=');
    if (!name.starts_with(prefix) || name == journal_folder_variable || value.empty()) continue;
    const auto* option = std::find_if(option_rows.begin(), option_rows.end(),
                                      [name = name](const auto& row) { return variable_for(row) == name; });
    try {
      if (option == option_rows.end()) throw std::invalid_argument("there is no such option");
      option->set(parsed.options, value);
    } catch (const std::invalid_argument& error) {
      parsed.problems.push_back(std::string(*environment) + ": " + error.what());
    }
  }
  return parsed;
}

}  // namespace cuaudit
