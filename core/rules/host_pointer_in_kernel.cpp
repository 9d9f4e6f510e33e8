// A kernel is given pageable host memory.
#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

bool is_unusable(const State& state, const Argument& argument) {
  if (!is_pageable(argument.memory)) return false;
  const Buffer* around = state.buffers.live_at(argument.address());
  return around == nullptr || around->kind() != AllocationKind::registered;
}

// The nearest host pointer below the address on which a traced launch faulted; null if there is none.
const Argument* faulted_through(const state::Suspect& culprit) {
  constexpr Bytes longest_array = Bytes{1} << 30U;
  const Argument* nearest = nullptr;
  for (const Argument& argument : culprit.arguments) {
    if (culprit.fault && is_pageable(argument.memory) &&
        Range{argument.address(), longest_array}.contains(culprit.fault->address) &&
        (nearest == nullptr || argument.value > nearest->value))
      nearest = &argument;
  }
  return nearest;
}

class HostPointerInKernel final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!kernel.accepted || kernel.launch.reads_pageable) return;
    for (const BoundArgument& pointer : kernel.parameters) {
      if (!pointer.argument->typed_pointer() || !is_unusable(context.state, *pointer.argument)) continue;
      context.raise({.rule = Rule::host_pointer_in_kernel,
                     .facts = facts::HostPointer{*pointer.argument, launch_call(context.state, kernel.launch)},
                     .evidence = {.risk = {{context.state.now}}}});
    }
  }

  // A whole argument of a kernel with no signature may be a number. A word inside a struct may even be padding.
  void explain_fault(RuleContext& context, const state::Suspect& culprit) override {
    const state::QueuedLaunch& launch = culprit.launch;
    if (launch.reads_pageable) return;
    for (const Argument& argument : culprit.arguments) {
      if ((argument.passing != Passing::untyped && &argument != faulted_through(culprit)) ||
          !is_unusable(context.state, argument) || context.blame().is_at_risk(launch.epoch.tick))
        continue;
      context.raise({.rule = Rule::host_pointer_in_kernel,
                     .facts = facts::HostPointer{argument, launch_call(context.state, culprit)},
                     .site = launch.site,
                     .kernel = context.state.kernels.name_of(launch.kernel).demangled,
                     .evidence = {.risk = {{launch.epoch.tick}}}});
    }
  }
};

}  // namespace

constinit const RuleDefinition host_pointer_in_kernel{
    .explanation =
        {
            .summary = "A kernel is given a pointer to pageable host memory.",
            .details = "It is a warning, and an error if that launch faults on an address. An argument of a kernel "
                       "with no signature counts only after such a fault, and a word inside a struct only if --deep "
                       "shows that the fault was on its memory. Pinned and managed memory give no finding, nor does a "
                       "GPU that can read pageable memory (HMM or ATS).",
            .faulty = "scale<<<blocks, 256>>>(host.data(), n);\n",
            .fixed = "scale<<<blocks, 256>>>(d, n);\n",
        },
    .make = make<HostPointerInKernel>,
};

}  // namespace cuaudit::rules
