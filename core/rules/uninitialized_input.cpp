// A kernel's result comes from memory that nothing wrote.
#include <unordered_map>
#include <utility>

#include "core/rules/all.h"
#include "core/rules/provenance/provenance.h"
#include "core/state/hazards.h"

namespace cuaudit::rules {
namespace {

FindingId raise(RuleContext& context, const Origin& origin, Level level, SiteId downloaded) {
  return context.raise(
      {.rule = Rule::uninitialized_input,
       .facts = facts::UninitializedInput{*origin.launch, origin.first, origin.input, downloaded, origin.unchanged},
       .buffer = origin.unset_buffer,
       .site = origin.launch->site,
       .level = level,
       .kernel = origin.launch->kernel,
       .evidence = {.reads_unwritten = {{origin.unset_buffer, origin.unset_range}}}});
}

class UninitializedInput final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!kernel.accepted || context.state.conditions.deep) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      const Buffer* buffer = pointer.buffer;
      if (buffer == nullptr || pointer.may_write() || buffer->given_to_kernel || !buffer->written.empty() ||
          !sees_all_writes(context.state, *buffer) ||
          context.blame().missed_write({buffer->id, buffer->range()}).finding != FindingId::none) {
        continue;
      }
      context.raise(
          {.rule = Rule::uninitialized_input, .facts = facts::UnwrittenInput{*pointer.argument}, .level = Level::note});
    }
  }

  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    for (const BufferResult& buffer_result : launch_result.buffers) {
      const Origin* origin = lineage_of(*buffer_result.buffer).new_origin.get();
      if (origin == nullptr || origin->kind != Origin::Kind::poison) continue;
      // Integers and untyped values cannot be followed any further.
      if (!is_floating(origin->first.element)) {
        raise(context, *origin, Level::warning, SiteId::none);
      } else if (!notes_.contains(origin->launch->site)) {
        notes_[origin->launch->site] = raise(context, *origin, Level::note, SiteId::none);
      }
    }
    for (const Arrival& arrival : nans_reaching_host(launch_result)) {
      if (arrival.origin->kind != Origin::Kind::poison) continue;
      context.withdraw(std::exchange(notes_[arrival.origin->launch->site], FindingId::none));
      raise(context, *arrival.origin, Level::warning, arrival.download);
    }
  }

  std::unordered_map<SiteId, FindingId> notes_;
};

}  // namespace

constinit const RuleDefinition uninitialized_input{
    .explanation =
        {
            .summary = "A kernel's result comes from memory that nothing wrote.",
            .details = "By default, a pointer to const into such a buffer is a note. --deep fills new device memory "
                       "with NaNs. It finds sums into a new buffer and inputs "
                       "that were never uploaded. It is a note too until such a value reaches the host. Arguments that "
                       "the kernel "
                       "does not read, and scratch that it only partly uses, give no finding.",
            .faulty = "cudaMalloc(&d_sum, sizeof(float));\n"
                      "add_up<<<blocks, 256>>>(d_values, d_sum);\n",
            .fixed = "cudaMalloc(&d_sum, sizeof(float));\n"
                     "cudaMemset(d_sum, 0, sizeof(float));\n"
                     "add_up<<<blocks, 256>>>(d_values, d_sum);\n",
        },
    .make = make<UninitializedInput>,
};

}  // namespace cuaudit::rules
