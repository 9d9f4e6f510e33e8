#include "report/wording/phrases.h"

#include <algorithm>
#include "core/model/format.h"
#include "core/model/function_name.h"
#include "core/model/text.h"
#include "report/binary/symbolize/code_owner.h"

namespace cuaudit::report {
namespace {

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

// nvcc puts a kernel's static functions in a namespace that it makes up.
std::string shortened(std::string_view function, std::size_t longest) {
  if (function.starts_with("_INTERNAL_") && function.find("::") != std::string_view::npos)
    function.remove_prefix(function.find("::") + 2);
  if (function.size() <= longest) return std::string(function);
  const std::string name = qualified_name(function);
  if (name.empty()) return formatted("{}...", function.substr(0, longest));
  return name.substr(0, longest) + "(...)";
}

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

std::string full_place(const Frame& place, std::size_t longest_name) {
  const std::string at =
      place.file.empty() ? brief_place(std::optional(place)) : formatted("{}:{}", place.file, place.line);
  return place.function.empty() ? at : formatted("{} in {}", at, shortened(place.function, longest_name));
}

ShownLine shown_line(const Diagnostic& entry) {
  if (!entry.location) return {};
  if (entry.kernel_locations.empty() || entry.kernel_locations.front().frame.file.empty())
    return {full_place(*entry.location), entry.location->line, trim(entry.source)};
  const Frame& inside = entry.kernel_locations.front().frame;
  return {formatted("{}, launched at {}", full_place(inside), brief_place(entry.location)), inside.line,
          trim(inside.source)};
}

std::string headline(const Diagnostic& entry) { return entry.injected ? entry.message + " (injected)" : entry.message; }

std::string describe(const Remark& remark) {
  return remark.at ? remark.text + " at " + brief_place(remark.at) : remark.text;
}

std::string quoted_name(std::string_view name) { return name.empty() ? "" : formatted("`{}` ", name); }

std::string lambda_phrase(std::string_view kernel) {
  for (const Lambda& lambda : lambdas_in(kernel)) {
    const Frame defining{.function = lambda.function};
    if (!is_layer(defining) && bare_name(lambda.function) != "operator" &&
        owner_of_function(defining) == CodeOwner::user)
      return formatted("lambda {} of `{}`", lambda.number, bare_name(lambda.function));
  }
  return {};
}

std::string action_phrase(const PlacedStep& placed) {
  const std::string lambda = placed.label.empty() ? lambda_phrase(placed.kernel) : "";
  const std::string kernel =
      lambda.empty() ? formatted("kernel `{}`", placed.label.empty() ? bare_name(placed.kernel) : placed.label)
                     : lambda;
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
  if (placed.at) text += formatted(" at {}", brief_place(placed.at));
  return remarks.empty() ? text : formatted("{} ({})", text, joined(remarks, ", "));
}

std::string buffer_title(const PlacedHistory& history) {
  const bool plain = history.memory == Memory::device || history.memory == Memory::unknown;
  const std::string kind = plain ? "buffer" : formatted("{} buffer", name_of(history.memory));
  return formatted("{} {}of {}", history.alike > 1 ? counted(history.alike, kind) : kind, quoted_name(history.name),
                   format_size(history.size));
}

std::vector<std::string> history_lines(const PlacedHistory& history, std::size_t limit) {
  std::vector<PlacedStep> steps(history.steps.rbegin(), history.steps.rend());
  std::ranges::stable_sort(steps, std::greater(), [](const PlacedStep& each) { return each.step.last; });
  std::vector<std::string> lines{buffer_title(history) + (steps.size() > 1 ? ", the latest step first:" : ":")};
  std::uint64_t omitted = history.omitted;
  for (const PlacedStep& each : steps) {
    if (lines.size() <= limit || each.step.action == Action::allocated) {
      lines.push_back("  " + describe(each));
    } else {
      omitted++;
    }
  }
  if (omitted != 0) lines.push_back(formatted("  ({} not shown)", counted(omitted, "step")));
  return lines;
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
