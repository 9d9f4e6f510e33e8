// A copy delivered something other than its source.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

class CorruptCopy final : public Check {
  void on_completion(RuleContext& context, const PendingCopy& copy, const Completion& completion,
                     Verdict verdict) override {
    if (!may_have_gone_wrong(copy, completion, verdict) || completion.before == completion.after) return;
    context.raise(
        {Rule::corrupt_copy, copy.site, copy.device_buffer(), verdict == Verdict::raced ? 1 : 0},
        [&](Finding& finding) {
          finding.message = formatted("the {} of {} reported success, but its destination differs from its source",
                                      noun(copy.direction), format_size(copy.bytes));
          if (const auto& bad = completion.first_bad) {
            finding.details.push_back({bad->size == 1 ? formatted("the first bad byte is at offset {}", raw(bad->begin))
                                                      : formatted("the first bad byte is between offsets {} and {}",
                                                                  raw(bad->begin), raw(bad->end()))});
          }
          finding.help =
              "unless another thread wrote to either end meanwhile, suspect what lies under the call: a virtualisation "
              "layer, the driver or the link";
          add_mismatch(finding, copy, completion, verdict, context.state.streams);
        });
  }
};

}  // namespace

constinit const RuleDefinition corrupt_copy{
    .rule = Rule::corrupt_copy,
    .explanation =
        {
            .summary = "A copy changed its destination, which now differs from the source.",
            .details =
                "Gives the first bad offset: exactly for a blocking copy, and to an eighth of the copy for an "
                "asynchronous one. If an unordered kernel could have reached an end unseen, as it can a symbol, this "
                "is a warning. It is a note, and the copy is counted as raced, if unordered work was given an end to "
                "write, or if such a kernel may have used a copy of under 256 bytes as a mailbox.",
            .faulty = "// Under a layer that loses data:\n"
                      "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
            .fixed = "// The same call, with that layer repaired or removed.\n"
                     "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
        },
    .make = make<CorruptCopy>,
};

}  // namespace cuaudit::rules
