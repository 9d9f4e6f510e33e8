// A download fetches what a refused kernel should have replaced.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

class StaleResult final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.call.succeeded() || !transfer.is(Direction::download) || !transfer.source) return;
    const Buffer* buffer = transfer.source->buffer;
    if (buffer == nullptr || buffer->written.empty()) return;
    const Causes::Missed missed = context.causes.missed(*buffer);
    const Action action = buffer->last_write_was;
    // A kernel that ran since, such as an autotuner's next try, may have written it through any pointer.
    const bool untouched =
        context.state.last_unbounded < missed.tick && (!buffer->escaped || context.state.last_kernel < missed.tick);
    if (!missed.by_kernel || !untouched ||
        (action != Action::uploaded && action != Action::filled && action != Action::copied_in))
      return;
    context.raise({.rule = Rule::stale_result, .buffer = buffer->id}, [&](Finding& finding) {
      finding.message = formatted("the download returned the bytes that were {} before the launch", name_of(action));
      finding.details = {{formatted("they were {}", name_of(action)), buffer->last_writer}};
      finding.help = "make the launch succeed";
      finding.cause = missed.finding;
      finding.uses_cause = true;
    });
  }
};

}  // namespace

constinit const RuleDefinition stale_result{
    .rule = Rule::stale_result,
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
