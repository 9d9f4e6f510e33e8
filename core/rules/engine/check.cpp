#include "core/rules/engine/check.h"

#include <algorithm>

#include "core/model/libraries.h"

namespace cuaudit::rules {
namespace {

bool is_too_early(const Call& call) { return call.status == Status::not_ready && !info(call.api).has(trait::polls); }

Status own_status(const Call& call) {
  const auto* library = std::get_if<LibraryCall>(&call.operation);
  return library != nullptr ? Status{library->code} : call.status;
}

}  // namespace

// A static destructor may find the runtime gone. That is harmless for a clean-up, but not for work.
bool RuleContext::has_expected_status() const {
  if (call.status == Status::unloading) return !is_any<Copy, CopyBatch, Launch, GraphLaunch>(call.operation);
  return is_expected(call.status) && !is_too_early(call);
}

bool RuleContext::fails_as_consequence() const {
  const std::optional<Cause> cause = blame_.general_cause(call);
  if (!cause || cause->link == Link::capture_invalidated) return false;
  return cause->link == Link::context_faulted || findings_.at(cause->finding).site != call.site;
}

Finding RuleContext::finding_of(Draft draft, bool failure) const {
  Finding finding{.rule = draft.rule,
                  .level = draft.level.value_or(info(draft.rule).level),
                  .site = draft.site,
                  .facts = std::move(draft.facts),
                  .kernel = std::string(draft.kernel),
                  .kernel_sites = std::move(draft.kernel_sites),
                  .buffer = draft.buffer,
                  .provisional = draft.provisional,
                  .if_failed = draft.if_failed,
                  .if_read = std::move(draft.if_read),
                  .injected = draft.injected || call.injected};
  const auto* launch = std::get_if<Launch>(&call.operation);
  if (launch != nullptr && draft.site == call.site && draft.kernel.empty()) {
    finding.kernel = launch->kernel;
    finding.stub = launch->stub;
  }
  if (const auto* library = std::get_if<LibraryCall>(&call.operation); failure && library != nullptr) {
    finding.failure = Failure{.api = std::string(library->function),
                              .status = Status{library->code},
                              .benign = is_benign(library->function),
                              .reason = call.reason};
  } else if (failure) {
    finding.failure =
        Failure{.api = std::string(api_name(call.api)),
                .status = call.status,
                .benign = draft.benign || (info(call.api).has(trait::benign_failure) && !is_too_early(call)),
                .chevrons = launch != nullptr && launch->chevrons,
                .reason = call.reason};
  }
  return finding;
}

void RuleContext::restate(FindingId finding, Draft draft) {
  Finding restated = findings_.at(finding);
  restated.facts = std::move(draft.facts);
  restated.provisional = draft.provisional;
  restated.if_failed = draft.if_failed;
  findings_.write(std::move(restated));
}

FindingId RuleContext::raise(Draft draft, bool failure) {
  if (draft.site == SiteId::none) draft.site = call.site;
  const Evidence evidence = std::move(draft.evidence);
  std::vector<Cause> causes = blame_.causes_of(evidence, call, failure);
  // The same call going wrong in the same way again is a repeat.
  std::erase_if(causes, [&](const Cause& cause) {
    const Finding& earlier = findings_.at(cause.finding);
    return earlier.site == draft.site && earlier.rule == draft.rule;
  });
  const Level level = draft.level.value_or(info(draft.rule).level);
  const BufferId buffer = draft.buffer;
  const bool follows = !causes.empty() && is_consequence(causes.front().link);

  const auto [id, wants_facts] =
      findings_.count({.rule = draft.rule,
                       .site = draft.site,
                       .kind = draft.facts.index(),
                       .level = level,
                       .status = failure ? own_status(call) : Status::success,
                       .cause = follows ? causes.front().finding : FindingId::none,
                       .if_read = draft.if_read.empty() ? SiteId::none : draft.if_read.back()});
  if (wants_facts) {
    Finding finding = finding_of(std::move(draft), failure);
    finding.id = id;
    finding.causes = causes;
    findings_.write(std::move(finding));
  }
  if (failure) findings_.set_last_failure(id);
  if (!causes.empty() && causes.front().link == Link::bad_argument)
    findings_.escalate(causes.front().finding, std::get<facts::KernelFault>(findings_.at(id).facts).status);
  if (!causes.empty() && (causes.front().link == Link::bad_argument || causes.front().link == Link::bad_data)) {
    for (const SiteId code : findings_.at(id).kernel_sites) add_kernel_site(causes.front().finding, code);
  }
  blame_.note(id, evidence, call, failure);
  if (level != Level::note) histories_.publish(buffer);
  return id;
}

}  // namespace cuaudit::rules
