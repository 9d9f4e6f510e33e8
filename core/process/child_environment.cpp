#include "core/process/child_environment.h"

#include <alloca.h>

#include <algorithm>
#include <span>

#include "core/model/options.h"
#include "core/model/text.h"

namespace cuaudit::process {
namespace {

constexpr std::string_view preload_prefix = "LD_PRELOAD=";
constexpr std::string_view library_file = "libcuaudit.so";

std::span<char* const> entries_of(char* const* environment) {
  std::size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) count++;
  return {environment, count};
}

std::optional<std::string_view> value_in(std::span<char* const> entries, std::string_view name) {
  for (const char* entry : entries) {
    if (const auto [key, value] = split_once(entry, '='); key == name) return value;
  }
  return std::nullopt;
}

}  // namespace

ChildEnvironment::ChildEnvironment(const std::vector<std::string>& inherited) {
  bool under_command = false;
  for (const std::string& entry : inherited) {
    const auto [name, value] = split_once(entry, '=');
    if (name.starts_with("CUAUDIT_")) variables_.push_back(entry);
    under_command |= name == journal_folder_variable && !value.empty();
    if (!entry.starts_with(preload_prefix)) continue;
    for (const std::string_view group : split(value, ':')) {
      for (const std::string_view library : split(group, ' ')) {
        if (library.ends_with(library_file)) library_ = library;
      }
    }
  }
  if (!under_command) library_.clear();
}

int ChildEnvironment::with_variables(char* const* given, FunctionRef<int(char* const*)> start) const {
  if (library_.empty()) return start(given);
  const std::span<char* const> entries = entries_of(given);
  const std::optional<std::string_view> folder = value_in(entries, journal_folder_variable);
  const std::string_view preloaded = value_in(entries, "LD_PRELOAD").value_or("");
  const bool has_library = preloaded.find(library_file) != std::string_view::npos;
  // An empty folder is how a program says that a child is to be left out.
  if (folder && (has_library || folder->empty())) return start(given);

  auto** amended = static_cast<char**>(alloca((entries.size() + variables_.size() + 2) * sizeof(char*)));
  char** next = std::ranges::copy_if(entries, amended, [&](std::string_view entry) {
                  return has_library || !entry.starts_with(preload_prefix);
                }).out;
  for (const std::string& variable : variables_) {
    if (!folder && !value_in(entries, split_once(variable, '=').first)) *next++ = const_cast<char*>(variable.c_str());
  }
  if (!has_library) {
    char* text = *next++ = static_cast<char*>(alloca(preload_prefix.size() + library_.size() + preloaded.size() + 2));
    for (const std::string_view part :
         {preload_prefix, std::string_view(library_), std::string_view(preloaded.empty() ? "" : ":"), preloaded}) {
      text = std::ranges::copy(part, text).out;
    }
    *text = '\0';
  }
  *next = nullptr;
  return start(amended);
}

std::string ChildEnvironment::with_exports(char* const* given, const char* command) const {
  std::string exports;
  const std::span<char* const> known = entries_of(given);
  const auto add_new = [&](char* const* amended) {
    for (char* entry : entries_of(amended)) {
      if (amended != given && std::ranges::find(known, entry) == known.end())
        exports += "export " + shell_word(entry) + "; ";
    }
    return 0;
  };
  with_variables(given, FunctionRef<int(char* const*)>(add_new));
  return exports + command;
}

}  // namespace cuaudit::process
