// No launch from a call site ever changes a buffer.
#include <algorithm>
#include <map>
#include <utility>

#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

bool holds_kernel_result(const BoundArgument& pointer) {
  return pointer.buffer != nullptr && pointer.may_write() && is_by_kernel(pointer.buffer->last_write_was);
}

bool is_fresh_output(const BoundArgument& pointer) {
  return pointer.buffer != nullptr && pointer.may_write() && pointer.buffer->written.empty();
}

class NoopKernel final : public Check {
  struct Line {
    bool changed_something = false;
    std::map<SiteId, FindingId> findings;
  };

  struct Named {
    bool changed_something = false;
    std::vector<Line*> one_thread_lines;  // warm-ups, if it does
  };

  static void clear(RuleContext& context, Line& line) {
    for (const auto& [site, finding] : line.findings) context.withdraw(finding);
    line = {.changed_something = true};
  }

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    const Launch& launch = kernel.launch;
    if (!context.state.conditions.deep || !kernel.accepted) return;
    const bool idle = launch.effects && std::all_of(launch.effects->begin(), launch.effects->end(),
                                                    [](const BufferChange& effect) { return effect.changed.empty(); });
    Named& named = kernels_[launch.kernel];
    if (!idle) {
      named.changed_something = true;
      for (Line* warm_up : std::exchange(named.one_thread_lines, {})) clear(context, *warm_up);
    }
    Line& line = lines_[{launch.caller, launch.kernel}];
    if (line.changed_something) return;

    const auto output = std::find_if(kernel.pointers.begin(), kernel.pointers.end(), [](const BoundArgument& each) {
      return each.buffer != nullptr && each.may_write();
    });
    const bool unwatched = std::any_of(kernel.pointers.begin(), kernel.pointers.end(), [](const BoundArgument& each) {
      return each.buffer != nullptr ? each.buffer->memory() == Memory::pinned
                                    : each.argument->typed_pointer() && each.argument->value != 0;
    });
    const bool one_thread = launch.grid.volume() == 1 && launch.block.volume() == 1;
    const bool may_rewrite = std::ranges::any_of(kernel.pointers, holds_kernel_result) &&
                             (named.changed_something || std::ranges::none_of(kernel.pointers, is_fresh_output));
    if (!idle || unwatched || output == kernel.pointers.end() || may_rewrite || (one_thread && named.changed_something))
      return clear(context, line);
    if (one_thread && line.findings.empty()) named.one_thread_lines.push_back(&line);
    if (line.findings.contains(context.call.site)) return;
    Draft draft{.rule = Rule::noop_kernel,
                .facts = facts::NoopKernel{launch_call(context.state, launch)},
                .buffer = output->buffer->id,
                .provisional = true};
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer != nullptr && pointer.may_write())
        draft.evidence.leaves_unwritten.push_back({pointer.buffer->id, pointer.buffer->range()});
    }
    line.findings[context.call.site] = context.raise(std::move(draft));
  }

  std::map<std::pair<Address, std::string_view>, Line> lines_;
  std::map<std::string_view, Named> kernels_;
};

}  // namespace

constinit const RuleDefinition noop_kernel{
    .rule = Rule::noop_kernel,
    .explanation =
        {
            .summary = "No launch from a call site ever changed any buffer that it could reach.",
            .details =
                "It needs --deep. One launch that changes something clears the line, so the last pass of an iteration "
                "gives no finding. Nor does a kernel that is given no writable buffer, or pinned memory; one that may "
                "be writing an earlier kernel's result again; or a launch of one thread whose kernel works elsewhere.",
            .faulty = "scale<<<blocks, 256>>>(d, 0);\n",
            .fixed = "scale<<<blocks, 256>>>(d, n);\n",
        },
    .make = make<NoopKernel>,
};

}  // namespace cuaudit::rules
