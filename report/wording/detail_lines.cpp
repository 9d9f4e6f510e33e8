#include "report/wording/detail_lines.h"

#include <algorithm>
#include <set>
#include <span>

#include "core/model/format.h"
#include "core/model/function_name.h"
#include "core/model/text.h"
#include "report/binary/symbolize/code_owner.h"
#include "report/places.h"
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

std::string_view link_word(const CausedBy& cause) {
  if (!cause.proven) return "then";
  return cause.link <= Link::unwritten_value ? "so" : "also";
}

std::string linked_line(const Diagnostic& linked, const Diagnostic& root) {
  const bool same_line = linked.location && place_key(linked.location) == place_key(root.location);
  const Site own{.location = linked.location.value_or(Frame{}), .callers = linked.callers};
  const Site beside{.callers = root.callers};
  const std::optional<Place> place = place_of(own, std::array{&beside});
  return formatted("{} {}{} [{}{}]", link_word(linked.cause.value_or(CausedBy{})),
                   place && !(same_line && place->via.empty()) ? "at " + brief_place(place) + ", " : "", linked.message,
                   info(linked.rule).id, linked.level > root.level ? formatted(", {}", name_of(linked.level)) : "");
}

void add_callers(std::vector<std::string>& lines, std::span<const Frame> callers) {
  if (callers.empty() || callers.front().file.empty()) return;
  std::string line = "called from " + full_place(callers.front());
  for (const Frame& caller : callers.subspan(1, std::min<std::size_t>(callers.size() - 1, 2))) {
    if (!caller.file.empty()) line += " via " + brief_place(std::optional(caller));
  }
  if (lines.empty() || lines.back() != line) lines.push_back(std::move(line));
}

// The first is shown above, if it has a line.
void add_kernel_lines(std::vector<std::string>& lines, std::span<const KernelLocation> locations) {
  for (const KernelLocation& each : locations) {
    const Frame& frame = each.frame;
    if (frame.file.empty()) {
      lines.push_back(formatted("an access is at offset {:#x} of {}", frame.offset, bare_name(frame.function)));
    } else if (&each != locations.data()) {
      lines.push_back(formatted("also at {}{}{}", brief_place(std::optional(frame)), frame.source.empty() ? "" : ": ",
                                trim(frame.source)));
    } else if (!each.inlined_at.empty() && !is_layer(each.inlined_at.front())) {
      lines.push_back("that code is inlined at " + brief_place(std::optional(each.inlined_at.front())));
    }
  }
}

void add_command(std::vector<std::string>& lines, const ProcessInfo& process) {
  constexpr std::size_t longest = 300;
  if (process.command.empty() || process.hides_arguments) return;
  std::vector<std::string> words;
  std::ranges::transform(process.command, std::back_inserter(words), shell_word);
  const std::string command = joined(words, " ");
  lines.push_back(
      formatted("{} is: {}{}", describe(process), command.substr(0, longest), command.size() > longest ? "..." : ""));
}

}  // namespace

std::vector<std::string> detail_lines(const FindingGroup& group, const Report& report, std::size_t limit) {
  const Diagnostic& root = *group.root;
  std::vector<std::string> lines;
  add_kernel_lines(lines, root.kernel_locations);
  for (const Remark& detail : root.details) lines.push_back(describe(detail));

  std::vector<const Diagnostic*> consequences = group.consequences;
  if (limit != SIZE_MAX)
    std::erase_if(consequences, [](const Diagnostic* entry) { return entry->level == Level::note; });
  for (const Diagnostic* entry : std::span(consequences).first(std::min(limit, consequences.size()))) {
    lines.push_back(linked_line(*entry, root));
  }
  if (consequences.size() > limit) {
    lines.push_back(
        formatted("and {}; --notes shows all", counted(consequences.size() - limit, "more linked finding")));
  }

  add_callers(lines, root.callers);
  for (const CallPath& path : std::span(root.other_paths).first(std::min(limit, root.other_paths.size())))
    add_callers(lines, path.callers);
  if (root.other_paths.size() > limit)
    lines.push_back(formatted("and {}; --notes shows all", counted(root.other_paths.size() - limit, "more call path")));
  if (!root.skipped.empty())
    lines.push_back("the call itself is at " + brief_place(std::optional(root.skipped.front())));
  if (!root.native.empty()) lines.push_back("the native call is at " + full_place(root.native.front()));
  if (!root.test.empty()) lines.push_back((root.count > 1 ? "first in the test " : "in the test ") + root.test);
  if (report.of_children && !root.processes.empty())
    add_command(lines, report.processes.at(root.processes.front()).info);
  if (root.last_failure && root.status) lines.emplace_back("this was the last CUDA call that failed");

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
