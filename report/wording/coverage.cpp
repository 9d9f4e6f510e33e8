#include "report/wording/coverage.h"

#include <algorithm>
#include <span>

#include "core/model/format.h"
#include "report/places.h"
#include "report/wording/facts/terms.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

std::string describe_running(const ProcessRecord& record) {
  const RunningLaunches& running = record.running;
  std::vector<std::string> launches;
  for (const auto& launch :
       std::span(running.first).first(std::min<std::size_t>(running.count, running.first.size()))) {
    const std::string_view kernel = kernel_of(record, launch.kernel);
    const std::string what =
        kernel.empty() ? "the launch" : formatted("launch {} of {}", launch.number, kernel_phrase(kernel));
    launches.push_back(describe(Remark{what, place_of(site_of(record, launch.site))}));
  }
  if (running.count > launches.size()) launches.push_back(formatted("{} more", running.count - launches.size()));
  return (running.certain != 0 ? "the GPU had not finished " : "the GPU may not have finished ") +
         joined(launches, "; ");
}

}  // namespace

std::vector<std::string> notices_of(const ProcessRecord& record) {
  std::vector<std::string> notices = record.process.gaps;
  if (record.still_running)
    notices.emplace_back("a process was still running, so its later calls are not in this report");
  for (const OpenCall& call : record.open_calls) {
    notices.push_back(describe(Remark{call.api, place_of(site_of(record, call.site))}) + " never returned");
  }
  if (record.left_launches_unfinished()) notices.push_back(describe_running(record));
  if (record.cut) notices.emplace_back("the record was cut off, so later calls and findings are missing");
  return notices;
}

}  // namespace cuaudit::report
