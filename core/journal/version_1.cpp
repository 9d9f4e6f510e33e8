#include "core/journal/version_1.h"

namespace cuaudit::journal {
namespace {

std::optional<Link> link_between(const Finding& finding, const Finding& cause) {
  const std::optional<Failure>& failure = finding.failure;
  if (failure && cause.rule == Rule::cuda_unavailable) return Link::unavailable;
  if (failure && cause.rule == Rule::kernel_fault && is_sticky(failure->status)) return Link::context_faulted;
  if (failure && failure->status == Status::capture_invalidated) return Link::capture_invalidated;
  if (cause.failure && cause.failure->status == Status::out_of_memory) return Link::unset_pointer;
  if (cause.failure && (finding.rule == Rule::stale_result || finding.rule == Rule::uninitialized_read))
    return Link::unwritten;
  if (finding.rule == Rule::kernel_fault) return cause.rule == Rule::shallow_copy ? Link::bad_data : Link::bad_argument;
  if (finding.rule == Rule::stream_race && cause.rule == Rule::stream_race) return Link::same_race;
  return std::nullopt;
}

}  // namespace

void add_version_1_fields(Finding& finding, FindingV1 stored) {
  finding.facts = facts::Worded{std::move(stored.message), std::move(stored.details), std::move(stored.help)};
  if (stored.cause != FindingId::none) finding.causes = {{.finding = stored.cause, .uses_result = stored.uses_cause}};
}

void migrate_version_1(ProcessRecord& record) {
  for (Finding& finding : record.findings) {
    if (finding.causes.empty()) continue;
    Cause& cause = finding.causes.front();
    const std::size_t index = raw(cause.finding) - std::size_t{1};
    const auto link = index < record.findings.size() ? link_between(finding, record.findings[index]) : std::nullopt;
    cause.link = link.value_or(Link{});
    if (!link) finding.causes.clear();
  }
  // A step's kernel lies where version 1 had padding.
  for (auto& [id, history] : record.buffers) {
    for (Step& step : history.steps) step.kernel = KernelId::none;
  }
}

}  // namespace cuaudit::journal
