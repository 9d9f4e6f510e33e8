// A kernel is given pageable host memory.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

void report(RuleContext& context, const Launch& launch, const Argument& argument, SiteId site) {
  if (launch.reads_pageable || !is_pageable(argument.memory)) return;
  const Buffer* around = context.state.buffers.live_at(argument.address());
  if (around != nullptr && around->kind() == AllocationKind::registered) return;
  context.causes.suspect(site, context.raise({Rule::host_pointer_in_kernel, site}, [&](Finding& finding) {
    finding.kernel = launch.kernel;
    finding.message = kernel_phrase(launch.kernel) + " is given a host pointer, which this GPU cannot use";
    finding.details = {{formatted("{} points at {} memory", argument_phrase(argument), name_of(argument.memory))},
                       launch_detail(launch)};
    finding.help = argument.memory == Memory::global
                       ? "pass a device pointer; cudaGetSymbolAddress gives that of a __device__ variable"
                       : "pass the device copy, or allocate it with cudaMallocManaged or cudaMallocHost";
  }));
}

class HostPointerInKernel final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!context.call.succeeded()) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.argument->typed_pointer()) report(context, kernel.launch, *pointer.argument, context.call.site);
    }
  }

  void on_fault(RuleContext& context, std::span<const RecentLaunch* const> suspects) override {
    for (const RecentLaunch* suspect : suspects) {
      for (const Argument& argument : suspect->launch.arguments) {
        if (context.causes.suspicion(suspect->site) == FindingId::none && !argument.typed_pointer())
          report(context, suspect->launch, argument, suspect->site);
      }
    }
  }
};

}  // namespace

constinit const RuleDefinition host_pointer_in_kernel{
    .rule = Rule::host_pointer_in_kernel,
    .explanation =
        {
            .summary = "A kernel is given a pointer to pageable host memory.",
            .details =
                "It is a warning, and an error if the kernel faults. A member of a struct, or an argument of a kernel "
                "with no signature, counts only after a fault. Pinned and managed memory give no finding, nor does a "
                "GPU that can read pageable memory (HMM or ATS).",
            .faulty = "scale<<<blocks, 256>>>(host.data(), n);\n",
            .fixed = "scale<<<blocks, 256>>>(d, n);\n",
        },
    .make = make<HostPointerInKernel>,
};

}  // namespace cuaudit::rules
