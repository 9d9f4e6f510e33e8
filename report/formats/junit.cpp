// The report for CI systems' test views: JUnit XML, one test case for each group and one for the run.

#include <algorithm>

#include "core/model/format.h"
#include "report/formats/formats.h"
#include "report/formats/markup.h"
#include "report/verdict.h"
#include "report/wording/coverage.h"
#include "report/wording/detail_lines.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"

namespace cuaudit::report {
namespace {

void add_case(pugi::xml_node suite, const FindingGroup& group, const Report& report, bool failed) {
  const Diagnostic& root = *group.root;
  const std::string_view rule = info(root.rule).id;
  // CI systems drop test cases whose names repeat.
  const std::string name = formatted("{} at {} ({})", rule, brief_place(root.location), root.fingerprint);
  const auto test = add_element(suite, "testcase", {{"classname", formatted("cuaudit.{}", rule)}, {"name", name}});
  const auto body = failed ? add_element(test, "failure", {{"type", rule}, {"message", headline(root)}})
                           : add_element(test, "system-out");
  add_line(body, formatted("{}[{}]: {}", name_of(root.level), rule, headline(root)));
  if (root.location) add_line(body, "at " + shown_line(root).place);
  for (const std::string& line : detail_lines(group, report)) add_line(body, line);
  if (root.history) {
    for (const std::string& text : history_lines(*root.history)) add_line(body, text);
  }
  if (!root.help.empty()) add_line(body, "help: " + root.help);
}

}  // namespace

std::string to_junit(const Report& report, const Options& options) {
  const std::vector<FindingGroup> groups = shown_groups(report, options);
  // An error is a failed case even where it leaves the exit status alone.
  const FailOn threshold = options.fail_on == FailOn::warning ? FailOn::warning : FailOn::error;
  const auto failed = [&](const FindingGroup& group) { return fails(group.level, threshold); };

  const RunVerdict verdict = verdict_of(report);
  const bool is_skipped = verdict == RunVerdict::incomplete && !report.audit_failed();
  pugi::xml_document document;
  const auto suite = add_element(add_element(document, "testsuites"), "testsuite",
                                 {{"name", "cuaudit"},
                                  {"tests", std::to_string(groups.size() + 1)},
                                  {"failures", std::to_string(std::count_if(groups.begin(), groups.end(), failed) +
                                                              (report.audit_failed() ? 1 : 0))},
                                  {"errors", "0"},
                                  {"skipped", is_skipped ? "1" : "0"}});
  add_element(add_element(suite, "properties"), "property", {{"name", "verdict"}, {"value", name_of(verdict)}});
  for (const FindingGroup& group : groups) add_case(suite, group, report, failed(group));
  const auto run = add_element(suite, "testcase", {{"classname", "cuaudit"}, {"name", "summary"}});
  if (is_skipped) add_element(run, "skipped", {{"message", summary_of(report)}});
  const auto summary =
      report.audit_failed()
          ? add_element(run, "failure",
                        {{"type", "incomplete-record"}, {"message", describe(report.unchecked.front(), report)}})
          : add_element(run, "system-out");
  for (const Notice& notice : notices_beside_summary(report)) add_line(summary, describe(notice, report));
  add_line(summary, summary_of(report));
  return serialise(document, pugi::format_default);
}

}  // namespace cuaudit::report
