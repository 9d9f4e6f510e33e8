// A copy moved nothing.
#include "audit/phrases.h"
#include "audit/rules/all.h"
#include "model/format.h"

namespace cuaudit::audit {
namespace {

bool is_unusable(const BoundEnd& end) {
  if (end.end.address == Address{}) return true;
  return end.buffer == nullptr && end.end.side != Side::symbol &&
         (end.end.place.memory == Memory::unmapped ||
          (end.end.side == Side::device && end.end.place.memory != Memory::device));
}

// The earlier finding that this failure follows from.
FindingId cause_of(const Scene& scene, const Transfer& transfer) {
  const Causes& causes = scene.causes;
  if (is_sticky(scene.call.status)) return causes.fault;
  FindingId cause = causes.outage;
  transfer.any_end([&](const BoundEnd& end) {
    if (cause == FindingId::none && (is_unusable(end) || scene.state.buffers.freed_at(end.end.address) != nullptr)) {
      cause = causes.of_address(end.end.address);
      if (cause == FindingId::none && scene.state.buffers.freed_at(end.end.address) == nullptr)
        cause = causes.failed_allocation();
    }
    if (cause == FindingId::none && end.buffer != nullptr && !end.buffer->range().covers(end.span))
      cause = causes.of_buffer(end.buffer->id);
    return cause != FindingId::none;
  });
  // The same line failing again is a repeat.
  return scene.findings.stands(cause) && scene.findings.at(cause).site != scene.call.site ? cause : FindingId::none;
}

class NoopCopy final : public Check {
  void on_transfer(Scene& scene, const Transfer& transfer) override {
    if (!scene.undiagnosed_failure()) return;
    const FindingId cause = cause_of(scene, transfer);
    if (cause == FindingId::none) return;
    scene.diagnose({transfer.copy != nullptr ? Rule::noop_copy : Rule::unchecked_error}, [&](Finding& finding) {
      finding.message = formatted("the {} of {} failed and left its destination as it was", noun(transfer),
                                  format_size(transfer.bytes()));
      add_status(finding, scene.call);
      finding.help = "test the status of each copy";
      finding.cause = cause;
      finding.uses_cause = true;
    });
  }

  void on_completion(Scene& scene, const PendingCopy& copy, const Completion& completion, Verdict verdict) override {
    if (!may_have_gone_wrong(copy, completion, verdict) || completion.before != completion.after) return;
    scene.raise(
        {Rule::noop_copy, copy.site, copy.device_buffer(), verdict == Verdict::raced ? 1 : 0}, [&](Finding& finding) {
          finding.message = formatted("the {} of {} reported success and changed nothing", noun(copy.direction),
                                      format_size(copy.bytes));
          finding.help =
              "the call is right, so suspect what lies under it: a virtualisation layer, the driver or the link";
          add_mismatch(finding, copy, completion, verdict, scene.state.streams);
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

}  // namespace cuaudit::audit
