// A kernel is given the memory of another GPU.
#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

class WrongDevice final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    const int device = context.call.device;
    if (!kernel.accepted || device < 0 || context.state.peers_enabled) return;
    for (const BoundArgument& pointer : kernel.parameters) {
      // Pools and mappings have access rights of their own.
      const Buffer* buffer = pointer.buffer;
      if (buffer == nullptr || buffer->kind() != AllocationKind::device) continue;
      if (buffer->device < 0 || buffer->device == device) continue;
      context.raise({.rule = Rule::wrong_device,
                     .facts = facts::WrongDevice{*pointer.argument, device, buffer->device, buffer->site},
                     .buffer = buffer->id,
                     .evidence = {.risk = {{context.state.now}}}});
    }
  }
};

}  // namespace

constinit const RuleDefinition wrong_device{
    .explanation =
        {
            .summary = "A kernel is given memory of another GPU, and peer access is off.",
            .details = "It is a warning, and an error if the kernel faults. Managed, pooled and mapped memory give no "
                       "finding, nor does any launch once the process has enabled peer access.",
            .faulty = "cudaSetDevice(0);\n"
                      "cudaMalloc(&d, bytes);\n"
                      "cudaSetDevice(1);\n"
                      "scale<<<blocks, 256>>>(d, n);\n",
            .fixed = "cudaSetDevice(1);\n"
                     "cudaMalloc(&d, bytes);\n"
                     "scale<<<blocks, 256>>>(d, n);\n",
        },
    .make = make<WrongDevice>,
};

}  // namespace cuaudit::rules
