// A kernel faulted.
#include <algorithm>

#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

using state::Suspect;

bool has_null_pointer(const Suspect& suspect) {
  return std::ranges::any_of(suspect.arguments, [](const Argument& each) {
    return (each.typed_pointer() || each.passing == Passing::untyped) && each.value == 0;
  });
}

// Where the finding is placed: at the first suspect that another finding is about or that has a null pointer, or else
// at the latest.
const Suspect& likeliest(const Blame& blame, std::span<const Suspect> suspects) {
  auto found =
      std::ranges::find_if(suspects, [&](const Suspect& each) { return blame.is_at_risk(each.launch.epoch.tick); });
  if (found == suspects.end()) found = std::ranges::find_if(suspects, has_null_pointer);
  return found != suspects.end() ? *found : suspects.back();
}

class KernelFault final : public Check {
  void on_fault(RuleContext& context, const Fault& fault) override {
    const std::span suspects(fault.launches.started);
    facts::KernelFault facts{
        .status = fault.status, .suspect_count = suspects.size(), .unseen_work = fault.unseen_work};
    if (!fault.shown_by_launch) {
      facts.reported_by = api_name(context.call.api);
      facts.reported_at = context.call.site;
    }
    Draft draft{.rule = Rule::kernel_fault, .evidence = {.fault = true}};
    if (!suspects.empty()) {
      const Suspect& first = likeliest(context.blame(), suspects);
      facts.suspects = list_suspects(context.state, suspects, first);
      facts.launch = launch_call(context.state, first);
      draft.site = first.launch.site;
      draft.kernel = context.state.kernels.name_of(first.launch.kernel).demangled;
      facts.access = first.fault;
      if (first.fault) draft.kernel_sites = {first.fault->code};
      if (first.fault && !first.fault->shared) facts.buffer = state::buffer_offset(context.state, first.fault->address);
    }
    if (const Suspect* culprit = fault.culprit(); culprit != nullptr && is_address_fault(fault.status)) {
      draft.evidence.faulting_launch = culprit->launch.epoch.tick;
      if (has_null_pointer(*culprit)) draft.evidence.invalid_pointer = Evidence::InvalidPointer{};
    }
    draft.facts = std::move(facts);
    context.raise(std::move(draft));
  }
};

}  // namespace

constinit const RuleDefinition kernel_fault{
    .explanation =
        {
            .summary = "A kernel faulted while it ran.",
            .details =
                "The call that returns the error did not cause it, so the finding is placed at the launch, with "
                "that launch's number among the kernel's. A word that the stream writes between launches shows "
                "which one it was. Where there is no such word, or several streams were running, the finding says "
                "that it is one of several launches and lists them; CUDA_LAUNCH_BLOCKING=1 then makes it exact. It "
                "is an error even if the program read the status.",
            .faulty = "poke<<<1, 1>>>(d, n);  // writes d[n * n]\n",
            .fixed = "poke<<<1, 1>>>(d, n - 1);\n",
        },
    .make = make<KernelFault>,
};

}  // namespace cuaudit::rules
