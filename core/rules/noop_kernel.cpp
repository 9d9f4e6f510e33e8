// No launch from a call site ever changes a buffer.
#include <algorithm>
#include <map>
#include <utility>

#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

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

  static void note_zeros(RuleContext& context, const Transfer& transfer) {
    constexpr std::uint64_t fewest = 16;  // a few zeros are commonly flags or counts
    const Buffer* buffer = downloaded_output(context.state, transfer);
    if (buffer == nullptr || context.blame().missed_write({buffer->id, buffer->range()}).finding != FindingId::none)
      return;
    const Statistics statistics = transfer.copy->statistics.value_or(Statistics{});
    if (statistics.count < fewest || statistics.zeros != statistics.count) return;
    context.raise(
        {.rule = Rule::noop_kernel, .facts = facts::ZerosInDownload{buffer->last_writer}, .level = Level::note});
  }

  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    note_zeros(context, transfer);
    // A kernel's work may have gone to a variable or a surface, which is not scanned.
    if (!context.state.conditions.deep || !transfer.source) return;
    const BoundEndpoint& source = *transfer.source;
    const bool is_symbol = source.buffer != nullptr && source.buffer->kind() == AllocationKind::symbol;
    if (!is_symbol && source.end.declared != DeclaredKind::symbol && source.end.declared != DeclaredKind::array) return;
    if (!std::exchange(has_unscanned_output_, true)) {
      for (auto& [key, line] : lines_) clear(context, line);
    }
  }

  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    if (!context.state.conditions.deep || launch_result.launch == nullptr || launch_result.launch->graph) return;
    const facts::NumberedLaunch& launch = *launch_result.launch;
    const auto& buffers = launch_result.buffers;
    const bool idle =
        launch_result.complete && !has_unscanned_output_ && std::ranges::none_of(buffers, [](const BufferResult& each) {
          return each.scan.read_after && each.changed.value_or(true);
        });
    Named& named = kernels_[launch.kernel];
    if (!idle) {
      named.changed_something = true;
      for (Line* warm_up : std::exchange(named.one_thread_lines, {})) clear(context, *warm_up);
    }
    Line& line = lines_[{launch_result.caller, &named}];
    if (line.changed_something) return;

    const auto any_output = [&](bool BufferResult::*property) {
      return std::ranges::any_of(buffers, [&](const BufferResult& each) { return each.named && each.*property; });
    };
    const auto output = std::ranges::find_if(buffers, &BufferResult::named);
    const bool one_thread = launch.call.grid.volume() == 1 && launch.call.block.volume() == 1;
    const bool may_rewrite = any_output(&BufferResult::held_kernel_result) &&
                             (named.changed_something || !any_output(&BufferResult::was_fresh));
    if (!idle || output == buffers.end() || may_rewrite || (one_thread && named.changed_something))
      return clear(context, line);
    if (one_thread && line.findings.empty()) named.one_thread_lines.push_back(&line);
    if (line.findings.contains(launch.site)) return;
    Draft draft{.rule = Rule::noop_kernel,
                .facts = facts::NoopKernel{launch.call},
                .buffer = output->buffer->id,
                .site = launch.site,
                .kernel = launch.kernel,
                .provisional = true};
    for (const BufferResult& each : buffers) {
      if (each.named) draft.evidence.leaves_unwritten.push_back({each.buffer->id, each.buffer->range()});
    }
    line.findings[launch.site] = context.raise(std::move(draft));
  }

  std::map<std::string, Named> kernels_;
  std::map<std::pair<Address, const Named*>, Line> lines_;
  bool has_unscanned_output_ = false;
};

}  // namespace

constinit const RuleDefinition noop_kernel{
    .explanation =
        {
            .summary = "No launch from a call site ever changed any buffer that it could reach.",
            .details =
                "It needs --deep; without that, a download of only zeros from a kernel's output is a note. One launch "
                "that changes something clears the line, so the last pass of an iteration "
                "gives no finding. Nor does a kernel that is given no writable buffer, or pinned memory; one that may "
                "be writing an earlier kernel's result again; or a launch of one thread whose kernel works elsewhere. "
                "It is off in a program that downloads from a __device__ variable or an array.",
            .faulty = "scale<<<blocks, 256>>>(d, 0);\n",
            .fixed = "scale<<<blocks, 256>>>(d, n);\n",
        },
    .make = make<NoopKernel>,
};

}  // namespace cuaudit::rules
