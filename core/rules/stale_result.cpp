// A download fetches what a refused kernel should have replaced.
#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

class StaleResult final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.call.succeeded() || !transfer.is(Direction::download) || !transfer.source) return;
    const Buffer* buffer = transfer.source->buffer;
    if (buffer == nullptr || buffer->written.empty()) return;
    const BufferRange read{buffer->id, transfer.source->span};
    const MissedWrite missed = context.blame().missed_write(read);
    if (missed.finding == FindingId::none || missed.by != MissedWrite::By::refused_kernel) return;
    // A kernel that ran since, such as an autotuner's next try, may have written it through any pointer.
    const bool untouched = std::max(buffer->last_write, context.state.last_unbounded_write) < missed.tick &&
                           (!buffer->escaped || context.state.last_kernel < missed.tick);
    const Action action = buffer->last_write_was;
    if (!untouched || (action != Action::uploaded && action != Action::filled && action != Action::copied_in)) return;
    context.raise({.rule = Rule::stale_result,
                   .facts = facts::StaleResult{action, buffer->last_writer},
                   .buffer = buffer->id,
                   .evidence = {.reads_unwritten = read}});
  }
};

}  // namespace

constinit const RuleDefinition stale_result{
    .explanation =
        {
            .summary = "A download returns what was uploaded, since the kernel in between failed.",
            .details =
                "It folds under the failed launch. A plain round trip gives no finding, nor does a launch that was "
                "tried again and ran.",
            .faulty = "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n"
                      "scale<<<blocks, 2048>>>(d, n);\n"
                      "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
            .fixed = "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n"
                     "scale<<<blocks, 256>>>(d, n);\n"
                     "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
        },
    .make = make<StaleResult>,
};

}  // namespace cuaudit::rules
