// A copy moved nothing.
#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

class NoopCopy final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.undiagnosed_failure() || !context.fails_as_consequence()) return;
    context.diagnose({.rule = facts::rule_for_failed(transfer.kind()),
                      .facts = facts::TransferFailed{transfer.kind(), transfer.bytes()}});
  }

  void on_completion(RuleContext& context, const PendingCopy& copy, const Completion& completion,
                     Verdict verdict) override {
    if (!may_have_gone_wrong(copy, completion, verdict) || completion.before != completion.after) return;
    const facts::Race race = race_of(copy, completion, verdict, context.state.streams);
    context.raise(
        {.rule = Rule::noop_copy,
         .facts = facts::CopyHadNoEffect{facts::kind_of(copy.direction), copy.bytes, digests_of(completion), race},
         .buffer = copy.device_buffer(),
         .site = copy.site,
         .level = level_of(race),
         .injected = copy.injected});
  }
};

}  // namespace

constinit const RuleDefinition noop_copy{
    .explanation =
        {
            .summary = "A copy left its destination unchanged though the source differs.",
            .details =
                "Either the digests show that a copy which reported success moved nothing, or the copy failed as a "
                "consequence of an earlier fault. Equal data copied over itself is verified and gives no finding. "
                "Where other work may have undone a copy of under 1 KiB, the level falls as for corrupt-copy.",
            .faulty = "cudaMalloc(&d, too_many_bytes);\n"
                      "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
            .fixed = "check(cudaMalloc(&d, bytes));\n"
                     "check(cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost));\n",
        },
    .make = make<NoopCopy>,
};

}  // namespace cuaudit::rules
