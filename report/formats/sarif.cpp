// The report for code-scanning services: SARIF 2.1.0, one result for each group.

#include <cctype>

#include "core/model/format.h"
#include "core/model/text.h"
#include "core/rules/engine/explain.h"
#include "report/formats/formats.h"
#include "report/formats/json_values.h"
#include "report/verdict.h"
#include "report/wording/coverage.h"
#include "report/wording/detail_lines.h"
#include "report/wording/phrases.h"
#include "report/wording/printable.h"
#include "report/wording/summary.h"

namespace cuaudit::report {
namespace {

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
  return {{"text", escaped}};
}

Json artifact(const std::string& path) {
  if (path.starts_with('/')) return {{"uri", "file://" + percent_encoded(path)}};
  return {{"uri", percent_encoded(path)}, {"uriBaseId", root_id}};
}

// GitHub refuses a result with no file or no line, so the binary's first line stands in for a missing one.
Json location(const Frame& frame, const Report& report) {
  Json physical;
  if (!frame.file.empty() && frame.line > 0) {
    physical = {{"artifactLocation", artifact(frame.file)}, {"region", {{"startLine", frame.line}}}};
  } else {
    const std::string& binary = frame.module.empty() ? report.program : frame.module;
    physical = {{"artifactLocation", artifact(binary.empty() ? "unknown" : binary)}, {"region", {{"startLine", 1}}}};
    if (!frame.module.empty()) physical["address"] = {{"relativeAddress", frame.offset}};
  }
  Json result{{"physicalLocation", std::move(physical)}};
  if (!frame.function.empty()) {
    result["logicalLocations"].push_back({{"fullyQualifiedName", frame.function}, {"kind", "function"}});
  }
  return result;
}

Json related_locations(const FindingGroup& group, const Report& report) {
  Json related = Json::array();
  const auto add = [&](const std::optional<Frame>& place, const std::string& text) {
    if (!place) return;
    Json one = location(*place, report);
    one["id"] = related.size() + 1;
    one["message"] = message(printable(text));
    related.push_back(std::move(one));
  };
  const auto frame_of = [](const std::optional<Place>& place) {
    return place ? std::optional(place->frame) : std::nullopt;
  };
  for (const Remark& detail : group.root->details) add(frame_of(detail.at), describe(detail));
  for (const Diagnostic* entry : group.consequences) add(entry->location, entry->message);
  for (const Frame& caller : group.root->callers) add(caller, "called from here");
  if (group.root->history) {
    for (const PlacedStep& step : group.root->history->steps) add(frame_of(step.at), "buffer " + describe(step));
  }
  return related;
}

Json result(const FindingGroup& group, const Report& report) {
  const Diagnostic& root = *group.root;
  std::string text = printable(headline(root));
  for (const std::string& line : detail_lines(group, report)) text += '\n' + printable(line);
  if (!root.help.empty()) text += "\nhelp: " + printable(root.help);
  return {{"ruleId", info(root.rule).id},
          {"ruleIndex", raw(root.rule)},
          {"level", name_of(group.level)},
          {"message", message(text)},
          {"locations", Json::array({location(root.location.value_or(Frame{}), report)})},
          {"relatedLocations", related_locations(group, report)},
          {"partialFingerprints", {{"cuaudit/v1", root.fingerprint_v1}, {"cuaudit/v2", root.fingerprint}}},
          {"occurrenceCount", root.count},
          {"properties", {{"injected", root.injected}}}};
}

Json rule(const RuleInfo& row) {
  const Explanation& about = rules::explain(row.rule);
  constexpr std::size_t description_limit = 1024;  // GitHub's
  const std::string_view first_paragraph = split_once(about.details, '\n').first;
  return {{"id", row.id},
          {"shortDescription", message(about.summary)},
          {"fullDescription", message(first_paragraph.size() < description_limit ? first_paragraph : about.summary)},
          {"help", message(formatted("{}\n\nFaulty:\n{}\nFixed:\n{}", about.details, about.faulty, about.fixed))},
          {"defaultConfiguration", {{"level", name_of(row.level)}}}};
}

}  // namespace

std::string to_sarif(const Report& report, const Options& options) {
  const std::vector<FindingGroup> groups = shown_groups(report, options);
  const auto notification = [&](const Notice& notice) -> Json {
    return {{"level", report.audit_failed() ? "error" : "warning"},
            {"message", message(printable(describe(notice, report)))}};
  };
  const Json invocation{{"executionSuccessful", !report.audit_failed()},
                        {"toolExecutionNotifications", array_of(all_notices(report), notification)}};
  const Json driver{{"name", "cuaudit"}, {"version", CUAUDIT_VERSION}, {"rules", array_of(rule_table, rule)}};
  const Json run{
      {"tool", {{"driver", driver}}},
      {"originalUriBaseIds",
       {{root_id, {{"uri", "file://" + percent_encoded(("/" / report.source_root / "").string())}}}}},
      {"properties", {{"verdict", name_of(verdict_of(report))}, {"summary", printable(summary_of(report))}}},
      {"invocations", Json::array({invocation})},
      {"results", array_of(groups, [&](const FindingGroup& group) { return result(group, report); })},
  };
  return serialise({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}});
}

}  // namespace cuaudit::report
