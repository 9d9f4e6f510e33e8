// A kernel wrote outside a buffer, or passed on what it read there.
#include <deque>
#include <utility>

#include "core/rules/all.h"
#include "core/rules/provenance/lineage.h"

namespace cuaudit::rules {
namespace {

class KernelOverrun final : public Check {
  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    if (launch_result.launch == nullptr) return;
    const facts::NumberedLaunch& launch = *launch_result.launch;
    const auto raise = [&](facts::Facts facts, const BufferResult& buffer_result, bool certain) {
      return context.raise({.rule = Rule::kernel_overrun,
                            .facts = std::move(facts),
                            .buffer = buffer_result.buffer->id,
                            .site = launch.site,
                            .level = certain ? Level::error : Level::warning,
                            .kernel = launch.kernel});
    };
    bool wrote_outside = false;
    for (const BufferResult& buffer_result : launch_result.buffers) {
      const bool in_neighbour = buffer_result.neighbour != SiteId::none;
      // Another stream or thread may have had reason to write the next buffer.
      if (in_neighbour && (launch_result.work_beside || last_thread_change_ >= launch_result.epoch.tick)) continue;
      for (const state::Damage& damage : buffer_result.damage) {
        const FindingId finding = raise(facts::KernelOverrun{launch, damage.where, buffer_result.neighbour,
                                                             damage.earlier, launch_result.work_beside},
                                        buffer_result, !in_neighbour && !damage.earlier && !launch_result.work_beside);
        if (in_neighbour) inferred_.push_back({finding, context.state.now});
        if (inferred_.size() > inferred_limit) inferred_.pop_front();
        wrote_outside = true;
      }
    }
    for (const BufferResult& buffer_result : launch_result.buffers) {
      if (wrote_outside || lineage_of(*buffer_result.buffer).new_origin == nullptr ||
          lineage_of(*buffer_result.buffer).new_origin->kind != Origin::Kind::redzone)
        continue;
      raise(facts::RedzoneInOutput{launch, lineage_of(*buffer_result.buffer).new_origin->first}, buffer_result,
            is_floating(buffer_result.scan.element) && !launch_result.work_beside);
    }
  }

  // A call is seen only when it returns. One that another thread entered before the scan results arrived may have
  // written the next buffer between them, even in the launch's own stream.
  void after_call(RuleContext& context) override {
    const Call& call = context.call;
    if (std::exchange(thread_, call.thread) == call.thread && !call.overlapped(context.state.now)) return;
    last_thread_change_ = context.state.now;
    for (; !inferred_.empty() && inferred_.back().raised >= call.entered; inferred_.pop_back())
      context.withdraw(inferred_.back().finding);
  }

  // A finding that rests on a change in the next buffer.
  struct Inferred {
    FindingId finding;
    Tick raised;
  };
  static constexpr std::size_t inferred_limit = 4096;

  std::deque<Inferred> inferred_;
  std::uint32_t thread_ = 0;
  Tick last_thread_change_ = 0;  // the latest call that followed or overlapped another thread's
};

}  // namespace

constinit const RuleDefinition kernel_overrun{
    .explanation =
        {
            .summary = "A kernel wrote before or after a buffer.",
            .details =
                "By default the unused bytes after each output are compared across a line's first two launches. Where "
                "there are none, the start of the next buffer is, if no kernel has reason to write it and no other "
                "stream or thread is at work; that is a warning. With --deep, buffers have redzones, every launch is "
                "checked, and a redzone's value in an output shows a read outside a buffer. Pitch padding and the "
                "inside of a pool give no finding.",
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
