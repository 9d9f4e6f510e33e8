// No launch from a call site ever changes a buffer.
#include <algorithm>
#include <map>

#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

class NoopKernel final : public Check {
  struct Line {
    bool changed_something = false;
    std::map<SiteId, FindingId> findings;
  };

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    const Launch& launch = kernel.launch;
    if (!context.state.conditions.deep || !kernel.accepted) return;
    Line& line = lines_[{launch.caller, launch.kernel}];
    if (line.changed_something) return;

    const auto output = std::find_if(kernel.pointers.begin(), kernel.pointers.end(), [](const BoundArgument& each) {
      return each.buffer != nullptr && each.may_write();
    });
    const bool unwatched = std::any_of(kernel.pointers.begin(), kernel.pointers.end(), [](const BoundArgument& each) {
      return each.buffer != nullptr ? each.buffer->memory() == Memory::pinned
                                    : each.argument->typed_pointer() && each.argument->value != 0;
    });
    const bool idle = launch.effects && std::all_of(launch.effects->begin(), launch.effects->end(),
                                                    [](const BufferChange& effect) { return effect.changed.empty(); });
    if (!idle || unwatched || output == kernel.pointers.end()) {
      for (const auto& [site, finding] : line.findings) context.withdraw(finding);
      line = {.changed_something = true};
      return;
    }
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
};

}  // namespace

constinit const RuleDefinition noop_kernel{
    .rule = Rule::noop_kernel,
    .explanation =
        {
            .summary = "No launch from a call site ever changed any buffer that it could reach.",
            .details =
                "It needs --deep. One launch that changes something clears the line, so the last pass of an iteration "
                "gives no finding; nor does a kernel that is given no writable buffer, or pinned memory.",
            .faulty = "scale<<<blocks, 256>>>(d, 0);\n",
            .fixed = "scale<<<blocks, 256>>>(d, n);\n",
        },
    .make = make<NoopKernel>,
};

}  // namespace cuaudit::rules
