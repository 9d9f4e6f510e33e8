// Pinned memory changed or was released while a copy was still to use it.
#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

class InFlightBuffer final : public Check {
  void on_completion(RuleContext& context, const PendingCopy& copy, const Completion& completion,
                     Verdict verdict) override {
    const bool changed = completion.source_at_call && completion.source_changed();
    if (verdict != Verdict::raced || !changed || !copy.asynchronous || copy.raced || copy.maybe_raced) return;
    context.raise({.rule = Rule::in_flight_buffer,
                   .facts = facts::SourceChanged{facts::kind_of(copy.direction), digests_of(completion)},
                   .buffer = copy.from_buffer,
                   .site = copy.site});
  }

  // A copy still has no verdict at a release only if it had not finished when the release began.
  void on_release(RuleContext& context, const Release& release) override {
    const Call& call = context.call;
    const Buffer* buffer = context.state.buffers.live_at(release.range.begin);
    if (!call.succeeded() || buffer == nullptr || buffer->memory() != Memory::pinned) return;
    for (const CopyId id : buffer->copies.ids) {
      const PendingCopy* copy = context.state.copies.find(id);
      if (copy == nullptr || !copy->asynchronous || context.state.streams.may_be_seen(copy->epoch)) continue;
      // A download that is never waited for is an unsynced-copy.
      if (copy->from_buffer != buffer->id) continue;
      context.raise(
          {.rule = Rule::in_flight_buffer,
           .facts = facts::SourceReleased{facts::kind_of(copy->direction), std::string(api_name(call.api)), call.site},
           .buffer = buffer->id,
           .site = copy->site,
           .level = Level::warning});
    }
  }
};

}  // namespace

constinit const RuleDefinition in_flight_buffer{
    .explanation =
        {
            .summary = "Pinned memory changed or was released while its copy was pending.",
            .details =
                "An asynchronous copy reads pinned memory when its turn comes, not at the call. The finding needs "
                "proof: the bytes that arrived differ from those at the call, and so does the source now. Pageable "
                "sources, and buffers that queued work may rightly write, give no finding.",
            .faulty = "cudaMemcpyAsync(d, staging, bytes, cudaMemcpyHostToDevice, s);\n"
                      "refill(staging);\n",
            .fixed = "cudaMemcpyAsync(d, staging, bytes, cudaMemcpyHostToDevice, s);\n"
                     "cudaStreamSynchronize(s);\n"
                     "refill(staging);\n",
        },
    .make = make<InFlightBuffer>,
};

}  // namespace cuaudit::rules
