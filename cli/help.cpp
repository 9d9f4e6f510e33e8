#include "cli/help.h"

#include <algorithm>

#include "core/model/format.h"

namespace cuaudit::cli {
namespace {

// A flag that has no variable.
struct CommandFlag {
  std::optional<Verb> verb;  // empty for all
  std::string_view name, value_name, help;
};

constexpr auto command_flags = std::to_array<CommandFlag>({
    {Verb::diff, "tolerance", "REL", "Let floating-point buffers differ by this fraction, such as 1e-5"},
    {Verb::explain, "markdown", "", "Print the whole rule reference as Markdown"},
    {{}, "help", "", "Print the help"},
    {{}, "man", "", "Print the man page"},
    {{}, "version", "", "Print the version"},
});

constexpr std::string_view on_variables =
    "Each option is also a variable: --fail-on is CUAUDIT_FAIL_ON. In a report's FILE, %p is the process id\n"
    "and %q{VAR} a variable; - is standard output.\n";
constexpr std::string_view on_exit_status =
    "The exit status is the program's own if it fails. Otherwise it is 86 on errors, 2 on misuse or if the\n"
    "audit itself failed, or 0.\n";

std::string roff(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped += letter == '-' ? std::string("\\-") : std::string(1, letter);
  return escaped;
}

std::string manual_option(std::string_view name, std::string_view value, std::string_view help) {
  return formatted(".TP\n\\fB\\-\\-{}\\fR \\fI{}\\fR\n{}.\n", roff(name), value, roff(help));
}

}  // namespace

std::string help_for(const VerbInfo& verb) {
  std::string text = "Usage:\n";
  for (const VerbInfo& row : verbs) {
    if (verb.verb == Verb::run || row.verb == verb.verb)
      text += formatted("  cuaudit {:33}{}\n", row.usage, row.purpose);
  }
  text += "\nOptions:\n";
  const auto add = [&](const auto& option) {
    text += formatted("  --{:18}{}\n", formatted("{} {}", option.name, option.value_name), option.help);
  };
  for (const OptionInfo& option : option_table()) {
    if (takes(verb.verb, option)) add(option);
  }
  for (const CommandFlag& flag : command_flags) {
    if (flag.verb.value_or(verb.verb) == verb.verb) add(flag);
  }
  if (verb.verb == Verb::explain || verb.verb == Verb::doctor) return text;
  return formatted("{}\n{}{}", text, on_variables, on_exit_status);
}

std::string manual_page() {
  std::string page = ".TH CUAUDIT 1 \"\" \"cuaudit " CUAUDIT_VERSION R"(" "User Commands"
.SH NAME
cuaudit \- find the silent faults of an unmodified CUDA program, and verify its copies
.SH SYNOPSIS
)";
  for (const VerbInfo& verb : verbs)
    page += formatted(".TP\n\\fBcuaudit\\fR {}\n{}.\n", roff(verb.usage), roff(verb.purpose));
  page += R"(.SH DESCRIPTION
cuaudit runs a program and its children, follows their CUDA calls and hashes both ends of each copy.
When the program ends, a report on standard error names the line that caused each fault.
Build the program with \fB\-g\fR to see files and lines.
Where the command line cannot be changed, put libcuaudit.so in \fBLD_PRELOAD\fR.
.SH OPTIONS
)";
  for (const OptionInfo& option : option_table()) page += manual_option(option.name, option.value_name, option.help);
  for (const CommandFlag& flag : command_flags) {
    const auto* verb = std::ranges::find(verbs, flag.verb.value_or(Verb::run), &VerbInfo::verb);
    page += manual_option(flag.name, flag.value_name,
                          flag.verb ? formatted("{} (only for {})", flag.help, verb->word) : std::string(flag.help));
  }
  return page + formatted(R"(.SH ENVIRONMENT
{}\fBNO_COLOR\fR turns colour off. Journals that are not kept lie under \fBTMPDIR\fR.
.SH EXIT STATUS
{}\fBdoctor\fR exits 1 if it lists a problem.
.SH SEE ALSO
The manual in share/doc/cuaudit, \fBcompute\-sanitizer\fR(1), \fBld.so\fR(8)
)",
                          roff(on_variables), roff(on_exit_status));
}

}  // namespace cuaudit::cli
