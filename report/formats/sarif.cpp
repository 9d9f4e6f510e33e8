// The report for code-scanning services: SARIF 2.1.0, one result for each group.

#include <cctype>

#include "core/json/value.h"
#include "core/model/format.h"
#include "core/model/text.h"
#include "core/rules/engine/explain.h"
#include "report/formats/formats.h"
#include "report/verdict.h"
#include "report/wording/coverage.h"
#include "report/wording/detail_lines.h"
#include "report/wording/phrases.h"
#include "report/wording/printable.h"
#include "report/wording/summary.h"

namespace cuaudit::report {
namespace {

using Json = json::Value;

constexpr const char* root_id = "SRCROOT";

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(letter) != std::string_view::npos;
    uri += plain ? std::string(1, letter) : formatted("%{:02X}", byte);
  }
  return uri;
}

// SARIF reads [text](target) as a link and {0} as a placeholder.
Json message(std::string_view text) {
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); i++) {
    if (text.substr(i).starts_with("](")) escaped += '\\';
    escaped.append(text[i] == '{' || text[i] == '}' ? 2 : 1, text[i]);
  }
  return Json::object({{"text", escaped}});
}

Json only(const Json& item) { return Json::array(std::span(&item, 1)); }

Json artifact(const std::string& path) {
  if (path.starts_with('/')) return Json::object({{"uri", "file://" + percent_encoded(path)}});
  return Json::object({{"uri", percent_encoded(path)}, {"uriBaseId", root_id}});
}

// GitHub refuses a result with no file or no line, so the binary's first line stands in for a missing one.
Json location(const Frame& frame, const Report& report) {
  const bool has_line = !frame.file.empty() && frame.line > 0;
  const std::string& binary = frame.module.empty() ? report.program : frame.module;
  const std::string& file = has_line ? frame.file : binary;
  Json physical = Json::object({{"artifactLocation", artifact(file.empty() ? "unknown" : file)},
                                {"region", Json::object({{"startLine", has_line ? frame.line : 1}})}});
  if (!has_line && !frame.module.empty()) physical.add("address", Json::object({{"relativeAddress", frame.offset}}));
  Json result = Json::object({{"physicalLocation", physical}});
  if (!frame.function.empty())
    result.add("logicalLocations", only(Json::object({{"fullyQualifiedName", frame.function}, {"kind", "function"}})));
  return result;
}

Json related_locations(const FindingGroup& group, const Report& report) {
  std::vector<Json> related;
  const auto add = [&](const std::optional<Frame>& place, const std::string& text) {
    if (!place) return;
    Json one = location(*place, report);
    one.add("id", related.size() + 1);
    one.add("message", message(printable(text)));
    related.push_back(std::move(one));
  };
  const auto frame_of = [](const std::optional<Place>& place) {
    return place ? std::optional(place->frame) : std::nullopt;
  };
  for (const KernelLocation& inside : group.root->kernel_locations) add(inside.frame, "in the kernel");
  for (const Remark& detail : group.root->details) add(frame_of(detail.at), describe(detail));
  for (const Diagnostic* entry : group.consequences) add(entry->location, entry->message);
  for (const Frame& caller : group.root->callers) add(caller, "called from here");
  if (group.root->history) {
    for (const PlacedStep& step : group.root->history->steps) add(frame_of(step.at), "buffer " + describe(step));
  }
  return Json::array(related);
}

Json result(const FindingGroup& group, const Report& report) {
  const Diagnostic& root = *group.root;
  std::string text = printable(headline(root));
  for (const std::string& line : detail_lines(group, report)) text += '\n' + printable(line);
  if (!root.help.empty()) text += "\nhelp: " + printable(root.help);
  return Json::object(
      {{"ruleId", info(root.rule).id},
       {"ruleIndex", raw(root.rule)},
       {"level", name_of(group.level)},
       {"message", message(text)},
       {"locations", only(location(root.location.value_or(Frame{}), report))},
       {"relatedLocations", related_locations(group, report)},
       {"partialFingerprints", Json::object({{"cuaudit/v1", root.fingerprint_v1}, {"cuaudit/v2", root.fingerprint}})},
       {"occurrenceCount", root.count},
       {"properties", Json::object({{"injected", root.injected}})}});
}

Json rule(const RuleInfo& row) {
  const Explanation& about = rules::explain(row.rule);
  constexpr std::size_t description_limit = 1024;  // GitHub's
  const std::string_view first_paragraph = split_once(about.details, '\n').first;
  return Json::object(
      {{"id", row.id},
       {"shortDescription", message(about.summary)},
       {"fullDescription", message(first_paragraph.size() < description_limit ? first_paragraph : about.summary)},
       {"help", message(formatted("{}\n\nFaulty:\n{}\nFixed:\n{}", about.details, about.faulty, about.fixed))},
       {"defaultConfiguration", Json::object({{"level", name_of(row.level)}})}});
}

}  // namespace

std::string to_sarif(const Report& report, const Options& options) {
  const std::vector<FindingGroup> groups = shown_groups(report, options);
  const auto notification = [&](const Notice& notice) {
    return Json::object({{"level", report.audit_failed() ? "error" : "warning"},
                         {"message", message(printable(describe(notice, report)))}});
  };
  const Json invocation =
      Json::object({{"executionSuccessful", !report.audit_failed()},
                    {"toolExecutionNotifications", Json::array(all_notices(report), notification)}});
  const Json driver =
      Json::object({{"name", "cuaudit"}, {"version", CUAUDIT_VERSION}, {"rules", Json::array(rule_table, rule)}});
  const Json run = Json::object({
      {"tool", Json::object({{"driver", driver}})},
      {"originalUriBaseIds", Json::object({{root_id, artifact(("/" / report.source_root / "").string())}})},
      {"properties",
       Json::object({{"verdict", name_of(verdict_of(report))}, {"summary", printable(summary_of(report))}})},
      {"invocations", only(invocation)},
      {"results", Json::array(groups, [&](const FindingGroup& group) { return result(group, report); })},
  });
  const Json whole = Json::object(
      {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", only(run)}});
  return whole.indented();
}

}  // namespace cuaudit::report
