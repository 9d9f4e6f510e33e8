#include "cli/publish.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cli/messages.h"
#include "cli/output_file.h"
#include "core/model/format.h"
#include "report/assemble.h"
#include "report/findings/groups.h"
#include "report/formats/formats.h"

namespace cuaudit::cli {
namespace {

struct Format {
  std::string_view option;
  std::string Options::*file;
  std::string (*render)(const report::Report&, const Options&);
};

constexpr auto formats = std::to_array<Format>({
    {"text", &Options::text, report::to_text},
    {"json", &Options::json, report::to_json},
    {"sarif", &Options::sarif, report::to_sarif},
    {"junit", &Options::junit, report::to_junit},
    {"html", &Options::html, report::to_html},
});

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool wants_colour() { return isatty(STDERR_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb"; }

}  // namespace

void check_outputs(const Options& options, std::span<const std::string> inputs) {
  std::vector<OutputFile> outputs{{"log", options.log}};
  for (const Format& format : formats) outputs.push_back({format.option, options.*format.file});
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    output->check();
    for (const OutputFile& other : std::span(outputs.begin(), output)) {
      output->check_is_not(other.pattern.empty() ? "" : expand_file_name(other.pattern, getpid()),
                           formatted("the file of --{}", other.option));
    }
    for (const std::string& input : inputs) output->check_is_not(input, "an input");
    output->check_is_not(options.suppress, "the file of --suppress");
    // A baseline is brought up to date by writing the JSON report over it.
    if (output->option != "json") output->check_is_not(options.baseline, "the file of --baseline");
  }
}

report::Accepted prepare_without_log(const Invocation& invocation) {
  Options options = invocation.options;
  options.log.clear();
  return prepare(options, invocation.operands);
}

report::Accepted prepare(const Options& options, std::span<const std::string> inputs) {
  check_outputs(options, inputs);
  std::error_code ignored;
  if (!options.source_root.empty() && !std::filesystem::is_directory(options.source_root, ignored)) {
    throw std::invalid_argument("--source-root " + options.source_root + ": there is no such folder");
  }
  return report::load_accepted(options);
}

int publish(report::Report report, const Options& options, const report::Accepted& accepted, int pid) {
  report::apply_accepted(report, accepted);
  if (options.text.empty()) std::cerr << (wants_colour() ? report::to_coloured_text : report::to_text)(report, options);
  bool written = true;
  for (const Format& format : formats) {
    const OutputFile file{format.option, options.*format.file};
    if (!file.pattern.empty())
      written &= file.write(pid, [&](std::ostream& out) { out << format.render(report, options); });
  }
  if (!written) return trouble_status;
  if (report::fails(report, options.fail_on.value_or(FailOn::error))) return options.error_exitcode;
  const bool loss_matters = options.fail_on != FailOn::never || !options.log.empty();
  return report.audit_failed() && loss_matters ? trouble_status : 0;
}

int publish_run(report::Report report, const Options& options, const report::Accepted& accepted,
                std::optional<int> pid) {
  if (report::is_blank(report) && !report.audit_failed() && !options.allow_no_cuda)
    report::raise_nothing_audited(report);
  report.of_children |= pid && !report.processes.empty() && report.processes.front().info.pid != pid;
  const int first_pid = report.processes.empty() ? getpid() : report.processes.front().info.pid;
  return publish(std::move(report), options, accepted, pid.value_or(first_pid));
}

}  // namespace cuaudit::cli
