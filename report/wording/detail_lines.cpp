#include "report/wording/detail_lines.h"

#include <algorithm>
#include <set>
#include <span>

#include "core/model/format.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

// "0-3, 7".
std::string runs_of(const std::set<int>& numbers) {
  std::vector<std::string> runs;
  for (auto first = numbers.begin(); first != numbers.end();) {
    int last = *first;
    auto next = std::next(first);
    for (; next != numbers.end() && *next - 1 == last; ++next) last = *next;
    runs.push_back(last == *first ? std::to_string(last) : formatted("{}-{}", *first, last));
    first = next;
  }
  return joined(runs, ", ");
}

std::string list_processes(std::span<const ProcessIndex> indices, const Report& report) {
  constexpr std::size_t limit = 4;
  std::set<int> ranks;
  std::vector<std::string> names;
  for (const ProcessIndex index : indices) {
    const ProcessInfo& process = report.processes.at(index).info;
    if (process.rank >= 0) {
      ranks.insert(process.rank);
    } else {
      names.push_back(describe(process));
    }
  }
  if (const std::size_t all = names.size(); all > limit) {
    names.resize(limit);
    names.push_back(formatted("and {} more", all - limit));
  }
  if (!ranks.empty()) names.insert(names.begin(), (ranks.size() == 1 ? "rank " : "ranks ") + runs_of(ranks));
  return joined(names, ", ");
}

std::string consequence_line(const Diagnostic& entry, const Diagnostic& root) {
  return formatted("so {}{} [{}{}]", entry.location ? "at " + brief_place(entry.location) + ", " : "", entry.message,
                   info(entry.rule).id, entry.level > root.level ? formatted(", {}", name_of(entry.level)) : "");
}

}  // namespace

std::vector<std::string> detail_lines(const FindingGroup& group, const Report& report, std::size_t limit) {
  const Diagnostic& root = *group.root;
  std::vector<std::string> lines;
  for (const Remark& detail : root.details) lines.push_back(describe(detail));

  std::vector<const Diagnostic*> consequences = group.consequences;
  if (limit != SIZE_MAX)
    std::erase_if(consequences, [](const Diagnostic* entry) { return entry->level == Level::note; });
  for (const Diagnostic* entry : std::span(consequences).first(std::min(limit, consequences.size()))) {
    lines.push_back(consequence_line(*entry, root));
  }
  if (consequences.size() > limit) {
    lines.push_back(formatted("and {}; --notes shows all", counted(consequences.size() - limit, "more consequence")));
  }

  if (!root.callers.empty() && !root.callers.front().file.empty()) {
    lines.push_back("called from " + full_place(root.callers.front()));
  }
  const std::string times = "seen " + counted(root.count, "time");
  if (report.processes.size() > 1 && !root.processes.empty()) {
    lines.push_back(times + " in " + list_processes(root.processes, report));
  } else if (root.count > 1 && !report.scan) {
    lines.push_back(times);
  }
  return lines;
}

std::string describe(const Notice& notice, const Report& report) {
  if (report.processes.size() < 2 || notice.processes.empty()) return notice.text;
  return formatted("{} ({})", notice.text, list_processes(notice.processes, report));
}

}  // namespace cuaudit::report
