#include "report/phrases.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <set>

#include "model/text.h"

namespace cuaudit::report {
namespace {

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

// "0-3, 7".
std::string runs_of(const std::set<int>& numbers) {
  std::vector<std::string> runs;
  for (auto first = numbers.begin(); first != numbers.end();) {
    int last = *first;
    auto next = std::next(first);
    for (; next != numbers.end() && *next - 1 == last; ++next) last = *next;
    runs.push_back(last == *first ? std::to_string(last) : fmt::format("{}-{}", *first, last));
    first = next;
  }
  return fmt::format("{}", fmt::join(runs, ", "));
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
    names.push_back(fmt::format("and {} more", all - limit));
  }
  if (!ranks.empty()) names.insert(names.begin(), (ranks.size() == 1 ? "rank " : "ranks ") + runs_of(ranks));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string consequence_line(const Entry& entry, const Entry& root) {
  return fmt::format("so {}{} [{}{}]", entry.location ? "at " + brief_place(entry.location) + ", " : "", entry.message,
                     info(entry.rule).id, entry.level > root.level ? fmt::format(", {}", name_of(entry.level)) : "");
}

std::string fault_counts(const Report& report) {
  const std::vector<Fault> faults = faults_in(report);
  std::vector<std::string> counts;
  for (const Level level : {Level::error, Level::warning}) {
    const auto count = std::count_if(faults.begin(), faults.end(), [&](const Fault& f) { return f.level == level; });
    if (count > 0) counts.push_back(counted(static_cast<std::uint64_t>(count), name_of(level)));
  }
  if (counts.empty()) counts.emplace_back("no errors or warnings");
  for (const Acceptance by : {Acceptance::suppression, Acceptance::baseline}) {
    const auto count = std::count_if(report.entries.begin(), report.entries.end(), [&](const Entry& entry) {
      return entry.accepted == by && entry.level != Level::note &&
             !(entry.cause && report.entries[*entry.cause].accepted);
    });
    if (count > 0)
      counts.push_back(fmt::format("{} {}", count, by == Acceptance::baseline ? "in the baseline" : "suppressed"));
  }
  return fmt::format("{}", fmt::join(counts, ", "));
}

std::string platform_of(const Report& report) {
  std::set<std::string> gpus;
  std::set<std::string> runtimes;
  for (const Process& process : report.processes) {
    if (!process.info.gpu.empty()) gpus.insert(process.info.gpu);
    if (!process.info.runtime.empty()) runtimes.insert("runtime " + process.info.runtime);
  }
  std::vector<std::string> parts(gpus.begin(), gpus.end());
  parts.insert(parts.end(), runtimes.begin(), runtimes.end());
  if (report.processes.size() > 1)
    parts.insert(parts.begin(), counted(report.processes.size(), "process", "processes"));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::string brief_place(const std::optional<Frame>& place) {
  if (!place) return "an unknown place";
  if (place->file.empty()) return fmt::format("{}+{:#x}", file_name(place->module), place->offset);
  return fmt::format("{}:{}", file_name(place->file), place->line);
}

std::string full_place(const Frame& place) {
  const std::string at = place.file.empty() ? brief_place(place) : fmt::format("{}:{}", place.file, place.line);
  return place.function.empty() ? at : at + " in " + place.function;
}

std::string headline(const Entry& entry) { return entry.injected ? entry.message + " (injected)" : entry.message; }

std::string describe(const Remark& remark) {
  return remark.at ? remark.text + " at " + brief_place(remark.at) : remark.text;
}

std::string describe(const PlacedStep& placed) {
  const Step& step = placed.step;
  std::vector<std::string> remarks;
  if (is_copy(step.action)) remarks.emplace_back(name_of(step.verdict));
  if (step.action == Action::changed_by_kernel && step.bytes > 0) {
    remarks.push_back(fmt::format("bytes {} to {}", step.offset, plus(step.offset, step.bytes - 1)));
  }
  if (step.count > 1) remarks.push_back(counted(step.count, "time"));
  std::string text(name_of(step.action));
  if (placed.at) text += fmt::format(" {}", brief_place(placed.at));
  return remarks.empty() ? text : fmt::format("{} ({})", text, fmt::join(remarks, ", "));
}

std::string buffer_title(const History& history) {
  const bool plain = history.memory == Memory::device || history.memory == Memory::unknown;
  const std::string kind = plain ? "buffer" : fmt::format("{} buffer", name_of(history.memory));
  return fmt::format("{} of {}", history.alike > 1 ? counted(history.alike, kind) : kind, format_size(history.size));
}

std::string describe(const History& history) {
  std::vector<std::string> steps;
  for (const PlacedStep& step : history.steps) steps.push_back(describe(step));
  const std::string omitted = history.omitted > 0 ? "; " + counted(history.omitted, "step") + " not kept" : "";
  return fmt::format("{}: {}{}", buffer_title(history), fmt::join(steps, ", "), omitted);
}

std::string describe(const CopyCounts& counts) {
  std::string text = fmt::format("{} of {} copies verified", counts.verified(), counts.total());
  if (counts.verified() > 0) text += fmt::format(" ({})", format_size(counts.verified_bytes));
  std::vector<std::string> reasons;
  for (std::size_t i = raw(Verdict::verified) + 1; i < counts.by_verdict.size(); i++) {
    if (const auto count = counts.by_verdict.at(i))
      reasons.push_back(fmt::format("{} {}", count, names_of<Verdict>.at(i)));
  }
  return reasons.empty() ? text : fmt::format("{}; unverified: {}", text, fmt::join(reasons, ", "));
}

std::string describe(const Notice& notice, const Report& report) {
  if (report.processes.size() < 2 || notice.processes.empty()) return notice.text;
  return fmt::format("{} ({})", notice.text, list_processes(notice.processes, report));
}

std::string describe(const ProcessInfo& process) {
  return fmt::format("{}[{}]", file_name(process.program), process.pid);
}

std::vector<std::string> story_of(const Fault& fault, const Report& report, std::size_t limit) {
  const Entry& root = *fault.root;
  std::vector<std::string> lines;
  for (const Remark& detail : root.details) lines.push_back(describe(detail));

  std::vector<const Entry*> consequences = fault.consequences;
  if (limit != SIZE_MAX) std::erase_if(consequences, [](const Entry* entry) { return entry->level == Level::note; });
  for (const Entry* entry : std::span(consequences).first(std::min(limit, consequences.size()))) {
    lines.push_back(consequence_line(*entry, root));
  }
  if (consequences.size() > limit) {
    lines.push_back(fmt::format("and {}; --notes shows all", counted(consequences.size() - limit, "more consequence")));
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

std::string summary_of(const Report& report) {
  std::vector<std::string> sentences{fault_counts(report)};
  const Totals& totals = report.totals;
  if (report.scan) {
    sentences.push_back(
        fmt::format("{} in {}", counted(report.scan->calls, "CUDA call site"), counted(report.scan->files, "file")));
    if (const auto undecided = report.scan->undecided) {
      sentences.push_back(fmt::format("The analysis could not tell for {} of them", undecided));
    }
  } else if (report.copies.total() == 0 && totals.launches == 0) {
    sentences.push_back(counted(totals.calls, "CUDA call") + " seen, and no copy or launch");
  }
  if (report.copies.total() > 0) sentences.push_back(describe(report.copies));
  if (totals.launches > 0) {
    const std::uint64_t ran = totals.launches - std::min(totals.launches, totals.refused_launches);
    sentences.push_back(fmt::format("{} of {} launches ran", ran, totals.launches));
  }
  if (std::string platform = platform_of(report); !platform.empty()) {
    if (platform.starts_with("runtime")) platform.front() = 'R';
    sentences.push_back(platform);
  }
  return fmt::format("{}.", fmt::join(sentences, ". "));
}

}  // namespace cuaudit::report
