// A copy delivered something other than its source.
#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

class CorruptCopy final : public Check {
  void on_completion(RuleContext& context, const PendingCopy& copy, const Completion& completion,
                     Verdict verdict) override {
    if (!may_have_gone_wrong(copy, completion, verdict) || completion.before == completion.after) return;
    const facts::Race race = race_of(copy, completion, verdict, context.state.streams);
    context.raise({.rule = Rule::corrupt_copy,
                   .facts = facts::CopyCorrupted{facts::kind_of(copy.direction), copy.bytes, digests_of(completion),
                                                 race, completion.first_bad},
                   .buffer = copy.device_buffer(),
                   .site = copy.site,
                   .level = level_of(race),
                   .injected = copy.injected});
  }
};

}  // namespace

constinit const RuleDefinition corrupt_copy{
    .explanation =
        {
            .summary = "A copy changed its destination, which now differs from the source.",
            .details =
                "Gives the first bad offset: exactly for a blocking copy, and to an eighth of the copy for an "
                "asynchronous one. If an unordered kernel could have reached an end unseen, as it can a symbol, this "
                "is a warning, unless a whole eighth of the destination is as it was before. It is a note, and the "
                "copy is counted as raced, if unordered work was given those bytes to write, or if such a kernel may "
                "have used a copy of under 256 bytes as a flag.",
            .faulty = "// Under a layer that loses data:\n"
                      "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
            .fixed = "// The same call, with that layer repaired or removed.\n"
                     "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
        },
    .make = make<CorruptCopy>,
};

}  // namespace cuaudit::rules
