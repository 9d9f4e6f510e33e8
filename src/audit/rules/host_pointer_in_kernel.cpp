// A kernel is given pageable host memory.
#include "audit/phrases.h"
#include "audit/rules/all.h"
#include "model/format.h"

namespace cuaudit::audit {
namespace {

void report(Scene& scene, const Launch& launch, const Argument& argument, SiteId site) {
  if (launch.reads_pageable || !is_pageable(argument.memory)) return;
  const Buffer* around = scene.state.buffers.live_at(argument.address());
  if (around != nullptr && around->origin() == Origin::registered) return;
  scene.causes.suspect(site, scene.raise({Rule::host_pointer_in_kernel, site}, [&](Finding& finding) {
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
  void on_launch(Scene& scene, const Kernel& kernel) override {
    if (!scene.call.succeeded()) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.argument->typed_pointer()) report(scene, kernel.launch, *pointer.argument, scene.call.site);
    }
  }

  void on_fault(Scene& scene, std::span<const RecentLaunch* const> suspects) override {
    for (const RecentLaunch* suspect : suspects) {
      for (const Argument& argument : suspect->launch.arguments) {
        if (scene.causes.suspicion(suspect->site) == FindingId::none && !argument.typed_pointer())
          report(scene, suspect->launch, argument, suspect->site);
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

}  // namespace cuaudit::audit
