// No launch from a call site ever changes a buffer.
#include <algorithm>
#include <map>

#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

class NoopKernel final : public Check {
  struct Line {
    bool changed_something = false;
    std::vector<FindingId> findings;
  };

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    const Launch& launch = kernel.launch;
    if (!context.state.conditions.deep || !context.call.succeeded()) return;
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
      for (const FindingId finding : line.findings) context.findings.withdraw(finding);
      line = {.changed_something = true};
      return;
    }
    const auto same_site = [&](FindingId finding) { return context.findings.at(finding).site == context.call.site; };
    if (std::any_of(line.findings.begin(), line.findings.end(), same_site)) return;
    const FindingId id = context.raise(
        {.rule = Rule::noop_kernel, .buffer = output->buffer->id, .provisional = true}, [&](Finding& finding) {
          finding.message = kernel_phrase(launch.kernel) + " ran but never changed any buffer";
          finding.details = {launch_detail(launch)};
          finding.help = "check its arguments and its bounds test";
        });
    line.findings.push_back(id);
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer != nullptr) context.causes.blame_buffer(pointer.buffer->id, id, context.findings);
    }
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
