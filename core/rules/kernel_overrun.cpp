// A kernel wrote outside a buffer, or passed on what it read there.
#include <algorithm>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

class KernelOverrun final : public Check {
  void on_effects(RuleContext& context, const Effects& effects) override {
    if (effects.launch == nullptr) return;
    const facts::NumberedLaunch& launch = *effects.launch;
    const auto raise = [&](facts::Facts facts, const BufferEffect& effect, bool certain) {
      context.raise({.rule = Rule::kernel_overrun,
                     .facts = std::move(facts),
                     .buffer = effect.buffer->id,
                     .site = launch.site,
                     .level = certain ? Level::error : Level::warning,
                     .kernel = launch.kernel});
    };
    bool wrote_outside = false;
    for (const BufferEffect& effect : effects.buffers) {
      const bool in_neighbour = effect.neighbour != SiteId::none;
      // The next buffer is its own stream's to write.
      if (in_neighbour && effects.work_beside) continue;
      for (const state::Damage& damage : effect.damage) {
        raise(facts::KernelOverrun{launch, damage.where, effect.neighbour, damage.earlier, effects.work_beside}, effect,
              !in_neighbour && !damage.earlier && !effects.work_beside);
        wrote_outside = true;
      }
    }
    for (const BufferEffect& effect : effects.buffers) {
      if (wrote_outside || effect.origin == nullptr || effect.origin->kind != state::Origin::Kind::guard) continue;
      raise(facts::GuardInOutput{launch, effect.origin->first}, effect,
            is_floating(effect.watch.element) && !effects.work_beside);
    }
  }
};

}  // namespace

constinit const RuleDefinition kernel_overrun{
    .rule = Rule::kernel_overrun,
    .explanation =
        {
            .summary = "A kernel wrote before or after a buffer.",
            .details =
                "By default the unused bytes after each output are compared across a line's first two launches. Where "
                "there are none, the start of the next buffer is, if no kernel has reason to write it; that is a "
                "warning. With --deep, buffers have guards, every launch is checked, and a guard's value in an output "
                "shows a read outside a buffer. Pitch padding and the inside of a pool give no finding.",
            .faulty = "__global__ void clear(float* out, int n) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }\n"
                      "clear<<<(n + 255) / 256, 256>>>(d, n);\n",
            .fixed = "__global__ void clear(float* out, int n) {\n"
                     "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                     "  if (i < n) out[i] = 1;\n"
                     "}\n",
        },
    .make = make<KernelOverrun>,
};

}  // namespace cuaudit::rules
