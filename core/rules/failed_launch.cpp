// A launch was refused.
#include <algorithm>

#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

// With no code for the GPU, every kernel is refused alike.
Evidence::Identity refusal_of(const Launch& launch, Status status) {
  if (is_missing_code(status)) return {Link::same_refusal, 0, static_cast<std::uint64_t>(status)};
  const std::uint64_t kernel = raw(launch.kernel.empty() ? launch.caller : address_of(launch.kernel.data()));
  const std::array<std::uint64_t, 8> shape{
      launch.grid.x,  launch.grid.y,  launch.grid.z, launch.block.x,
      launch.block.y, launch.block.z, launch.shared, static_cast<std::uint64_t>(status)};
  return {Link::same_refusal, kernel,
          std::hash<std::string_view>()({reinterpret_cast<const char*>(shape.data()), sizeof shape})};
}

class FailedLaunch final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (kernel.accepted || !context.undiagnosed_failure()) return;
    const Launch& launch = kernel.launch;
    const auto output = std::ranges::find_if(
        kernel.pointers, [](const BoundArgument& each) { return each.buffer != nullptr && each.may_write(); });
    context.diagnose(
        {.rule = Rule::failed_launch,
         .facts = facts::LaunchRefused{launch_call(context.state, launch), launch.limits.value_or(LaunchLimits{})},
         .buffer = output != kernel.pointers.end() ? output->buffer->id : BufferId::none,
         .evidence = {.identity = refusal_of(launch, context.call.status)}});
  }
};

}  // namespace

constinit const RuleDefinition failed_launch{
    .explanation =
        {
            .summary = "A kernel was refused and never ran.",
            .details =
                "Names the limit that was broken, or the architecture to build for. A <<<>>> launch reports this only "
                "through cudaGetLastError: cudaDeviceSynchronize succeeds. A refusal that the program reads and "
                "recovers from, as an autotuner does, is a note.",
            .faulty = "scale<<<blocks, 2048>>>(d, n);\n"
                      "cudaDeviceSynchronize();\n",
            .fixed = "scale<<<blocks, 1024>>>(d, n);\n"
                     "if (cudaGetLastError() != cudaSuccess) return fail(\"launch\");\n",
        },
    .make = make<FailedLaunch>,
};

}  // namespace cuaudit::rules
