#include "report/phrases.h"

#include <spdlog/fmt/fmt.h>

#include "model/text.h"

namespace cuaudit::report {
namespace {

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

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
  constexpr std::size_t longest_name = 160;  // a template's can fill a screen
  const char* cut = place.function.size() > longest_name ? "..." : "";
  return place.function.empty() ? at : fmt::format("{} in {}{}", at, place.function.substr(0, longest_name), cut);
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

std::string describe(const ProcessInfo& process) {
  return fmt::format("{}[{}]", file_name(process.program), process.pid);
}

}  // namespace cuaudit::report
