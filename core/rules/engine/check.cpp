#include "core/rules/engine/check.h"

#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {

Finding RuleContext::outline(const Subject& subject, bool failure) const {
  Finding finding{.rule = subject.rule,
                  .level = info(subject.rule).level,
                  .site = subject.site,
                  .buffer = subject.buffer,
                  .provisional = subject.provisional,
                  .injected = call.injected};
  if (finding.level != Level::note) finding.cause = causes.of_buffer(subject.buffer);
  const auto* launch = std::get_if<Launch>(&call.operation);
  if (launch != nullptr && subject.site == call.site) {
    finding.kernel = launch->kernel;
    finding.stub = launch->stub;
  }
  if (failure) {
    finding.failure = Failure{.api = std::string(api_name(call)),
                              .status = raw(call.status),
                              .benign = info(call.api).has(trait::benign_failure),
                              .chevrons = launch != nullptr && launch->chevrons};
  }
  return finding;
}

void RuleContext::fold_with_same(Finding& finding, std::uint64_t mistake, std::optional<Rule> family) {
  const FindingId first = causes.first_with(family.value_or(finding.rule), mistake, finding.id, findings);
  if (!findings.stands(finding.cause)) finding.cause = first;
}

void RuleContext::show_history(Finding& finding, const Buffer& buffer) {
  finding.buffer = buffer.id;
  histories_.publish(buffer.id);
}

void RuleContext::link(const Subject& subject, FindingId id) {
  if (findings.at(id).level == Level::note) return;
  histories_.publish(subject.buffer);
  // Most provisional findings are withdrawn a moment later, and explain nothing.
  if (!subject.provisional || subject.rule == Rule::short_copy) causes.blame_buffer(subject.buffer, id, findings);
}

}  // namespace cuaudit::rules
