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
    const std::string what = kernel.empty() ? "the launch"
                                            : formatted("launch {} of {}", launch.number,
                                                        kernel_phrase(kernel, site_of(record, launch.site).label));
    launches.push_back(describe(Remark{what, place_of(site_of(record, launch.site))}));
  }
  if (running.count > launches.size()) launches.push_back(formatted("{} more", running.count - launches.size()));
  return (running.certain != 0 ? "the GPU had not finished " : "the GPU may not have finished ") +
         joined(launches, "; ");
}

}  // namespace

std::vector<std::string> notices_of(const ProcessRecord& record) {
  std::vector<std::string> notices = record.process.notices;
  if (record.left_launches_unfinished()) notices.push_back(describe_running(record));
  return notices;
}

std::string describe(const Unchecked& unchecked, const Report& report) {
  const auto with_reason = [&](const std::string& what) { return formatted("{} ({})", what, unchecked.reason); };
  const std::uint64_t count = unchecked.count;
  switch (unchecked.omission) {
    case Omission::lost_process:
      return with_reason("this report lacks " + counted(count, "process", "processes"));
    case Omission::lost_binary:
      return formatted("{} was deleted or changed, so it is not known whether it reads its errors", unchecked.reason);
    case Omission::no_calls_followed:
      return report.comparison ? unchecked.reason : with_reason("no CUDA call could be followed");
    case Omission::unmatched_option:
      return formatted("`{}` matched nothing", unchecked.reason);
    case Omission::unverified_copies:
      return with_reason(
          formatted("{} of {} could not be checked", count, counted(report.copies.total(), "copy", "copies")));
    case Omission::skipped_launches:
      return with_reason("--deep could not check " + counted(count, "launch", "launches"));
    case Omission::untraced_kernels:
      return with_reason("--deep could not trace " + counted(count, "kernel"));
    case Omission::skipped_buffers:
      return with_reason("--deep could not check all the buffers of " + counted(count, "call"));
    case Omission::unprepared_buffers:
      return with_reason("--deep could not prepare " + counted(count, "buffer"));
    case Omission::unknown_arguments:
      return with_reason("the arguments of " + counted(count, "launch", "launches") + " were not checked");
    case Omission::undecided_calls:
      return with_reason(counted(count, "call site") + " could not be judged");
    case Omission::not_compared:
      return with_reason(counted(count, "launch or copy", "launches or copies") + " could not be compared");
    default:
      return unchecked.reason;
  }
}

std::vector<Notice> all_notices(const Report& report) {
  std::vector<Notice> notices;
  notices.reserve(report.unchecked.size() + report.notices.size());
  for (const UncheckedEntry& each : report.unchecked) notices.push_back({describe(each, report), each.processes});
  notices.insert(notices.end(), report.notices.begin(), report.notices.end());
  return notices;
}

}  // namespace cuaudit::report
