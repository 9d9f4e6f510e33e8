// A kernel reads memory that nothing wrote.
#include <unordered_map>
#include <utility>

#include "core/rules/all.h"
#include "core/rules/provenance/unwritten_reads.h"
#include "core/state/hazards.h"

namespace cuaudit::rules {
namespace {

Draft draft_for(const TracedLaunch& traced, facts::UninitializedInput facts) {
  Draft draft{.rule = Rule::uninitialized_input, .site = traced.launch->site, .kernel = traced.launch->kernel};
  draft.facts = std::move(facts);
  if (traced.trace.fault) draft.evidence.risk = {traced.epoch.tick, Link::unwritten_value};
  return draft;
}

FindingId raise_for_buffers(RuleContext& context, const PoisonUse& use, Level level) {
  const std::vector<state::PoisonedRead>& reads = use.traced->poisoned_reads;
  if (reads.empty()) return FindingId::none;
  const state::PoisonedRead& first = reads.front();
  Draft draft = draft_for(
      *use.traced,
      {.launch = *use.traced->launch, .input = first.where, .downloaded = use.download, .access = first.access});
  draft.buffer = first.buffer->id;
  draft.level = level;
  draft.evidence.reads_unwritten = {first.buffer->id, {first.access.address, first.access.size}};
  // An atomic sum into a double that is NaN leaves the poison as it was.
  if (first.access.does == AccessKind::atomic)
    draft.evidence.leaves_unwritten = {{first.buffer->id, first.buffer->range()}};
  for (const state::PoisonedRead& read : reads) draft.kernel_sites.push_back(read.access.code);
  return context.raise(std::move(draft));
}

void raise_for_shared_memory(RuleContext& context, const TracedLaunch& traced) {
  std::optional<Draft> draft;
  for (const UnwrittenRead& read : traced.trace.unwritten_reads) {
    if (!read.first.shared) continue;
    if (!draft) draft = draft_for(traced, {.launch = *traced.launch, .access = read.first});
    draft->kernel_sites.push_back(read.first.code);
    if (read.only_stored_back) draft->level = Level::note;
  }
  if (!draft) return;
  draft->evidence.identity = {Link::unwritten_value, traced.epoch.tick};
  context.raise(std::move(*draft));
}

class UninitializedInput final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!kernel.accepted || context.state.conditions.deep) return;
    for (const BoundArgument& pointer : kernel.parameters) {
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

  void on_trace(RuleContext& context, const TracedLaunch& traced) override {
    raise_for_shared_memory(context, traced);
    for (const PoisonUse& use : poison_uses(traced)) raise_for_buffers(context, use, Level::warning);
  }

  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    const TracedLaunch* traced = launch_result.traced.get();
    if (traced != nullptr && passes_on_poison(launch_result) && !notes_.contains(traced->launch->site))
      notes_[traced->launch->site] = raise_for_buffers(context, {traced}, Level::note);
    for (const PoisonUse& use : poison_uses(launch_result)) {
      if (const auto note = notes_.find(use.traced->launch->site); note != notes_.end())
        context.withdraw(std::exchange(note->second, FindingId::none));
      raise_for_buffers(context, use, Level::warning);
    }
    // With no trace, a double still shows the poison's own payload.
    for (const Arrival& arrival : nans_reaching_host(launch_result)) {
      const Origin& origin = *arrival.origin;
      if (origin.kind != Origin::Kind::poison || origin.traced != nullptr) continue;
      context.raise({.rule = Rule::uninitialized_input,
                     .facts =
                         facts::UninitializedInput{
                             .launch = *origin.launch, .output = origin.first, .downloaded = arrival.download},
                     .buffer = origin.buffer,
                     .site = origin.launch->site,
                     .kernel = origin.launch->kernel});
    }
  }

  std::unordered_map<SiteId, FindingId> notes_;
};

}  // namespace

constinit const RuleDefinition uninitialized_input{
    .explanation =
        {
            .summary = "A kernel reads memory that nothing wrote.",
            .details = "By default, a pointer to const into such a buffer is a note. With --deep, a traced launch "
                       "gives the line, thread and element of a read of global or shared memory that nothing wrote, as "
                       "in a sum into a new buffer or an input that was never uploaded. If the read only gave NaNs, it "
                       "is a note until they reach the host, and so is a value that only goes back into shared memory, "
                       "as in a scan over a padded array. Arguments that the kernel does not read, and padding that "
                       "it only copies, give no finding.",
            .faulty = "cudaMalloc(&d_sum, sizeof(float));\n"
                      "add_up<<<blocks, 256>>>(d_values, d_sum);\n",
            .fixed = "cudaMalloc(&d_sum, sizeof(float));\n"
                     "cudaMemset(d_sum, 0, sizeof(float));\n"
                     "add_up<<<blocks, 256>>>(d_values, d_sum);\n",
        },
    .make = make<UninitializedInput>,
};

}  // namespace cuaudit::rules
