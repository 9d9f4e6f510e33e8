// A launch touches no memory, and its output is then used.
#include <algorithm>
#include <map>
#include <utility>

#include <set>
#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

class NoopKernel final : public Check {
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

  struct Idle {
    state::LaunchFacts launch;
    FindingId finding = FindingId::none;
  };

  void note_use(RuleContext& context, const Buffer* buffer, SiteId where) {
    const auto found = buffer != nullptr ? idle_outputs_.find(buffer->id) : idle_outputs_.end();
    if (found == idle_outputs_.end() || found->second.finding != FindingId::none) return;
    const facts::NumberedLaunch& launch = *found->second.launch;
    found->second.finding = context.raise({.rule = Rule::noop_kernel,
                                           .facts = facts::NoopKernel{launch.call, where},
                                           .buffer = buffer->id,
                                           .site = launch.site,
                                           .kernel = launch.kernel,
                                           .provisional = true,
                                           .evidence = {.leaves_unwritten = {{buffer->id, buffer->range()}}}});
    raised_.emplace(launch.site, found->second.finding);
  }

  // So the idle launches were empty pieces of a loop, or a warm-up.
  void note_work(RuleContext& context, const facts::NumberedLaunch& launch, BufferId buffer) {
    working_sites_.insert(launch.site);
    for (auto finding = raised_.extract(launch.site); finding; finding = raised_.extract(launch.site))
      context.withdraw(finding.mapped());
    if (buffer == BufferId::none) return;
    last_workers_[buffer] = launch.kernel;
    const auto idle = idle_outputs_.find(buffer);
    if (idle == idle_outputs_.end() || idle->second.launch->kernel != launch.kernel) return;
    context.withdraw(idle->second.finding);
    idle_outputs_.erase(idle);
  }

  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    note_zeros(context, transfer);
    if (idle_outputs_.empty() || !context.call.succeeded() || transfer.bytes() == 0) return;
    if (transfer.source) note_use(context, transfer.source->buffer, context.call.site);
    idle_outputs_.erase(transfer.to.buffer_id());
  }

  void on_trace(RuleContext& context, const TracedLaunch& traced) override {
    const KernelTrace& trace = traced.trace;
    const state::Buffers& buffers = context.state.buffers;
    const facts::NumberedLaunch& launch = *traced.launch;
    if (!trace.whole || trace.has_other_accesses || traced.in_library || !trace.footprint.empty()) {
      note_work(context, launch, BufferId::none);
      for (const Extent& extent : trace.footprint) {
        const Buffer* buffer = buffers.live_at(extent.range.begin);
        if (buffer == nullptr) continue;
        note_work(context, launch, buffer->id);
        if (extent.does != AccessKind::read) idle_outputs_.erase(buffer->id);
      }
      for (const Extent& extent : trace.footprint) note_use(context, buffers.live_at(extent.range.begin), launch.site);
      return;
    }
    if (working_sites_.contains(launch.site)) return;
    for (const Address output : traced.outputs) {
      const Buffer& buffer = *buffers.live_at(output);
      if (const auto worker = last_workers_.find(buffer.id);
          worker != last_workers_.end() && worker->second == launch.kernel)
        continue;
      idle_outputs_.try_emplace(buffer.id, Idle{traced.launch});
      // The host reads it with no call.
      if (buffer.memory() == Memory::managed) note_use(context, &buffer, SiteId::none);
    }
  }

  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    if (launch_result.launch == nullptr || launch_result.traced != nullptr || !context.state.conditions.traces) return;
    for (const BufferResult& each : launch_result.buffers) {
      if (!each.changed.value_or(false)) continue;
      note_work(context, *launch_result.launch, each.buffer->id);
      idle_outputs_.erase(each.buffer->id);
    }
  }

  void on_retired(RuleContext& /*context*/, const Buffer& buffer) override {
    idle_outputs_.erase(buffer.id);
    last_workers_.erase(buffer.id);
  }

  std::map<BufferId, Idle> idle_outputs_;
  std::map<BufferId, std::string> last_workers_;  // the kernel that last used each
  std::set<SiteId> working_sites_;
  std::multimap<SiteId, FindingId> raised_;
};

}  // namespace

constinit const RuleDefinition noop_kernel{
    .explanation =
        {
            .summary = "A launch touched no memory, and its output was then used as if it had.",
            .details = "It needs --deep; without that, a download of only zeros from a kernel's output is a note. The "
                       "output is used when it is downloaded or copied, or when another kernel reads it. A kernel that "
                       "read its input and had nothing to write gives no finding. Nor does an empty launch from a line "
                       "whose other launches do work, or a warm-up on the same buffer.",
            .faulty = "scale<<<blocks, 256>>>(d, 0);\n",
            .fixed = "scale<<<blocks, 256>>>(d, n);\n",
        },
    .make = make<NoopKernel>,
};

}  // namespace cuaudit::rules
