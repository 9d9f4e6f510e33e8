// Builds records with resolved sites, as the reporter's tests need them.
#pragma once

#include <string>

#include "core/model/process_record.h"
#include "report/accept/accepted.h"
#include "report/assemble.h"

namespace cuaudit::report {

// Each finding lies on its own line of main.cu: the one with id n on line 10 n.
struct RecordBuilder {
  ProcessRecord record{.process = {.host = "node", .pid = 7, .program = "app"}, .exited = true, .totals = {.calls = 1}};

  SiteId add_site(int line, StatusUse status = StatusUse::unknown) {
    const auto id = static_cast<SiteId>(record.sites.size() + 1);
    record.sites[id] = {.location = {"app", 0x1000, "run()", "main.cu", line}, .status = status};
    return id;
  }

  FindingId raise(Rule rule, FindingId cause = FindingId::none) {
    const auto id = static_cast<FindingId>(record.findings.size() + 1);
    record.findings.push_back({.id = id,
                               .rule = rule,
                               .level = info(rule).level,
                               .site = add_site(10 * static_cast<int>(raw(id))),
                               .facts = facts::Worded{"something went wrong"},
                               .count = 1});
    if (cause != FindingId::none) at(id).causes = {{cause, Link::unavailable}};
    return id;
  }

  FindingId fail(Rule rule, StatusUse status, FindingId cause = FindingId::none) {
    const FindingId id = raise(rule, cause);
    at(id).failure = Failure{.api = "cudaMalloc", .status = Status::out_of_memory};
    site(id).status = status;
    return id;
  }

  // A copy that fails for want of what `cause` should have produced.
  FindingId fail_using(FindingId cause, StatusUse status) {
    const FindingId id = fail(Rule::noop_copy, status, cause);
    at(id).causes.at(0).uses_result = true;
    return id;
  }

  FindingId fail_query(StatusUse status) {
    const FindingId id = fail(Rule::cuda_unavailable, status);
    at(id).failure->benign = true;
    return id;
  }

  Finding& at(FindingId id) { return record.findings.at(raw(id) - 1); }
  Site& site(FindingId id) { return record.sites.at(at(id).site); }
  [[nodiscard]] Report report(const Options& options = {}) const { return accepted({}, options); }

  [[nodiscard]] Report accepted(const Accepted& known, const Options& options = {}) const {
    Report result = assemble({record}, options);
    apply_accepted(result, known);
    return result;
  }
};

// "error unchecked-error@10", with "<20" after it if its cause is on line 20.
inline std::vector<std::string> outline(const Report& report) {
  std::vector<std::string> lines;
  for (const Diagnostic& entry : report.diagnostics) {
    std::string& line = lines.emplace_back(name_of(entry.level));
    line.append(" ").append(info(entry.rule).id).append("@").append(std::to_string(entry.location->line));
    if (entry.cause) line.append("<").append(std::to_string(report.diagnostics.at(entry.cause->index).location->line));
  }
  return lines;
}

}  // namespace cuaudit::report
