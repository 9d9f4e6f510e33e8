// A copy moved nothing.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

bool is_unusable(const BoundEndpoint& end) {
  if (end.end.address == Address{}) return true;
  return end.buffer == nullptr && end.end.declared != DeclaredKind::symbol &&
         (end.end.pointer.memory == Memory::unmapped ||
          (end.end.declared == DeclaredKind::device && end.end.pointer.memory != Memory::device));
}

// The earlier finding that this failure follows from.
FindingId cause_of(const RuleContext& context, const Transfer& transfer) {
  const Causes& causes = context.causes;
  if (is_sticky(context.call.status)) return causes.fault;
  FindingId cause = causes.outage;
  transfer.any_end([&](const BoundEndpoint& end) {
    if (cause == FindingId::none && (is_unusable(end) || context.state.buffers.freed_at(end.end.address) != nullptr)) {
      cause = causes.of_address(end.end.address);
      if (cause == FindingId::none && context.state.buffers.freed_at(end.end.address) == nullptr)
        cause = causes.failed_allocation();
    }
    if (cause == FindingId::none && end.buffer != nullptr && !end.buffer->range().covers(end.span))
      cause = causes.of_buffer(end.buffer->id);
    return cause != FindingId::none;
  });
  // The same line failing again is a repeat.
  return context.findings.stands(cause) && context.findings.at(cause).site != context.call.site ? cause
                                                                                                : FindingId::none;
}

class NoopCopy final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.undiagnosed_failure()) return;
    const FindingId cause = cause_of(context, transfer);
    if (cause == FindingId::none) return;
    context.diagnose({transfer.copy != nullptr ? Rule::noop_copy : Rule::unchecked_error}, [&](Finding& finding) {
      finding.message = formatted("the {} of {} failed and left its destination as it was", noun(transfer),
                                  format_size(transfer.bytes()));
      add_status(finding, context.call);
      finding.help = "test the status of each copy";
      finding.cause = cause;
      finding.uses_cause = true;
    });
  }

  void on_completion(RuleContext& context, const PendingCopy& copy, const Completion& completion,
                     Verdict verdict) override {
    if (!may_have_gone_wrong(copy, completion, verdict) || completion.before != completion.after) return;
    context.raise(
        {Rule::noop_copy, copy.site, copy.device_buffer(), verdict == Verdict::raced ? 1 : 0}, [&](Finding& finding) {
          finding.message = formatted("the {} of {} reported success and changed nothing", noun(copy.direction),
                                      format_size(copy.bytes));
          finding.help =
              "the call is right, so suspect what lies under it: a virtualisation layer, the driver or the link";
          add_mismatch(finding, copy, completion, verdict, context.state.streams);
        });
  }
};

}  // namespace

constinit const RuleDefinition noop_copy{
    .rule = Rule::noop_copy,
    .explanation =
        {
            .summary = "A copy left its destination unchanged though the source differs.",
            .details =
                "Either the digests show that a copy which reported success moved nothing, or the copy failed as a "
                "consequence of an earlier fault. Equal data copied over itself is verified and gives no finding. "
                "Where other work may have undone the copy, the level falls as for corrupt-copy.",
            .faulty = "cudaMalloc(&d, too_many_bytes);\n"
                      "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
            .fixed = "check(cudaMalloc(&d, bytes));\n"
                     "check(cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost));\n",
        },
    .make = make<NoopCopy>,
};

}  // namespace cuaudit::rules
