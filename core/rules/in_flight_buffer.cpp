// Pinned memory changed or was released while a copy was still to use it.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

constexpr std::string_view advice = "wait for the stream, or for an event recorded after the copy, first";

class InFlightBuffer final : public Check {
  void on_completion(RuleContext& context, const PendingCopy& copy, const Completion& completion,
                     Verdict verdict) override {
    const bool changed = completion.source_at_call && completion.source_changed();
    if (verdict != Verdict::raced || !changed || !copy.asynchronous || copy.raced || copy.maybe_raced) return;
    context.raise({Rule::in_flight_buffer, copy.site, copy.from_buffer}, [&](Finding& finding) {
      finding.message = formatted("the pinned source changed while its {} was still queued", noun(copy.direction));
      finding.details = {{"what arrived is not what the buffer held at the call"}, digest_detail(completion)};
      finding.help = advice;
    });
  }

  // A copy still has no verdict at a release only if it had not finished when the release began.
  void on_release(RuleContext& context, const Release& release) override {
    const Buffer* buffer = context.state.buffers.live_at(release.range.begin);
    if (!context.call.succeeded() || buffer == nullptr || buffer->memory() != Memory::pinned) return;
    for (const CopyId copy_id : buffer->copies) {
      const auto found = context.state.copies.find(copy_id);
      if (found == context.state.copies.end()) continue;
      const PendingCopy& copy = found->second;
      if (!copy.asynchronous || context.state.streams.may_be_seen(copy.epoch)) continue;
      // A download that is never waited for is an unsynced-copy.
      if (copy.from_buffer != buffer->id) continue;
      context.raise({Rule::in_flight_buffer, copy.site, buffer->id, 1}, [&](Finding& finding) {
        finding.message =
            formatted("the pinned source was released while its {} was still queued", noun(copy.direction));
        finding.details = {{formatted("{} released it", api_name(context.call)), context.call.site}};
        finding.help = advice;
      });
    }
  }
};

}  // namespace

constinit const RuleDefinition in_flight_buffer{
    .rule = Rule::in_flight_buffer,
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
