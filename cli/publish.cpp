#include "cli/publish.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cli/messages.h"
#include "cli/output_file.h"
#include "report/assemble.h"
#include "report/formats/formats.h"
#include "report/groups.h"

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

report::Accepted prepare(const Options& options) {
  for (const Format& format : formats) OutputFile{format.option, options.*format.file}.check();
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
  return report.lacks_records && loss_matters ? trouble_status : 0;
}

int publish_run(report::Report report, const Options& options, const report::Accepted& accepted,
                std::optional<int> pid) {
  if (report::is_blank(report) && !options.allow_no_cuda) report::raise_nothing_audited(report);
  const int first_pid = report.processes.empty() ? getpid() : report.processes.front().info.pid;
  return publish(std::move(report), options, accepted, pid.value_or(first_pid));
}

}  // namespace cuaudit::cli
