#include "report/wording/phrases.h"

#include "core/model/format.h"
#include "core/model/function_name.h"
#include "core/model/text.h"

namespace cuaudit::report {
namespace {

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

}  // namespace

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return formatted("1 {}", one);
  return many.empty() ? formatted("{} {}s", count, one) : formatted("{} {}", count, many);
}

std::string brief_place(const std::optional<Frame>& place) {
  if (!place) return "an unknown place";
  if (place->file.empty()) return formatted("{}+{:#x}", file_name(place->module), place->offset);
  return formatted("{}:{}", file_name(place->file), place->line);
}

std::string brief_place(const std::optional<Place>& place) {
  if (!place) return brief_place(std::optional<Frame>());
  const std::string line = brief_place(std::optional(place->frame));
  return place->via.empty() ? line : line + " via " + brief_place(std::optional(place->via.back()));
}

std::string full_place(const Frame& place) {
  const std::string at =
      place.file.empty() ? brief_place(std::optional(place)) : formatted("{}:{}", place.file, place.line);
  constexpr std::size_t longest_name = 160;  // a template's can fill a screen
  const char* cut = place.function.size() > longest_name ? "..." : "";
  return place.function.empty() ? at : formatted("{} in {}{}", at, place.function.substr(0, longest_name), cut);
}

std::string headline(const Diagnostic& entry) { return entry.injected ? entry.message + " (injected)" : entry.message; }

std::string describe(const Remark& remark) {
  return remark.at ? remark.text + " at " + brief_place(remark.at) : remark.text;
}

std::string action_phrase(const PlacedStep& placed) {
  const std::string kernel = formatted("kernel `{}`", bare_name(placed.kernel));
  const Action action = placed.step.action;
  if (!placed.kernel.empty()) {
    if (action == Action::given_to_kernel) return "given to " + kernel;
    if (action == Action::changed_by_kernel) return "changed by " + kernel;
    if (action == Action::kernel_refused) return "given to refused " + kernel;
  }
  return std::string(name_of(action));
}

std::string describe(const PlacedStep& placed) {
  const Step& step = placed.step;
  std::vector<std::string> remarks;
  if (is_copy(step.action) || (step.action == Action::filled && step.verdict == Verdict::failed))
    remarks.emplace_back(name_of(step.verdict));
  if (step.action == Action::changed_by_kernel && step.bytes > 0) {
    remarks.push_back(formatted("bytes {} to {}", step.offset, plus(step.offset, step.bytes - 1)));
  }
  if (step.count > 1) remarks.push_back(counted(step.count, "time"));
  std::string text = action_phrase(placed);
  if (placed.at) text += formatted(" {}", brief_place(placed.at));
  return remarks.empty() ? text : formatted("{} ({})", text, joined(remarks, ", "));
}

std::string buffer_title(const PlacedHistory& history) {
  const bool plain = history.memory == Memory::device || history.memory == Memory::unknown;
  const std::string kind = plain ? "buffer" : formatted("{} buffer", name_of(history.memory));
  return formatted("{} of {}", history.alike > 1 ? counted(history.alike, kind) : kind, format_size(history.size));
}

std::string describe(const PlacedHistory& history) {
  std::vector<std::string> steps;
  for (const PlacedStep& step : history.steps) steps.push_back(describe(step));
  const std::string omitted = history.omitted > 0 ? "; " + counted(history.omitted, "step") + " not kept" : "";
  return formatted("{}: {}{}", buffer_title(history), joined(steps, ", "), omitted);
}

std::string describe(const CopyCounts& counts) {
  std::string text = formatted("{} of {} copies verified", counts.verified(), counts.total());
  if (counts.verified() > 0) text += formatted(" ({})", format_size(counts.verified_bytes));
  std::vector<std::string> reasons;
  for (std::size_t i = raw(Verdict::verified) + 1; i < counts.by_verdict.size(); i++) {
    if (const auto count = counts.by_verdict.at(i))
      reasons.push_back(formatted("{} {}", count, names_of<Verdict>.at(i)));
  }
  return reasons.empty() ? text : formatted("{}; unverified: {}", text, joined(reasons, ", "));
}

std::string describe(const ProcessInfo& process) {
  return formatted("{}[{}]", file_name(process.program), process.pid);
}

}  // namespace cuaudit::report
