// A kernel is given the memory of another GPU.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

class WrongDevice final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    const int device = context.call.device;
    if (!context.call.succeeded() || device < 0 || context.state.peers_enabled) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      // Pools and mappings have access rights of their own.
      const Buffer* buffer = pointer.buffer;
      if (buffer == nullptr || buffer->kind() != AllocationKind::device || pointer.argument->passing == Passing::member)
        continue;
      if (buffer->device < 0 || buffer->device == device) continue;
      context.causes.suspect(
          context.call.site, context.raise({.rule = Rule::wrong_device, .buffer = buffer->id}, [&](Finding& finding) {
            finding.message = formatted("{} runs on GPU {} but is given memory of GPU {}",
                                        kernel_phrase(kernel.launch.kernel), device, buffer->device);
            finding.details = {{argument_phrase(*pointer.argument) + " was allocated", buffer->site},
                               {"peer access is off"}};
            finding.help = formatted("call cudaSetDevice({}) before the launch, or enable peer access", buffer->device);
          }));
    }
  }
};

}  // namespace

constinit const RuleDefinition wrong_device{
    .rule = Rule::wrong_device,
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
