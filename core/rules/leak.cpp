// Memory is still allocated when the process ends, or when it runs out.
#include <unordered_map>
#include <unordered_set>

#include <utility>
#include "core/rules/all.h"
#include "core/rules/holders.h"
#include "core/state/hazards.h"

namespace cuaudit::rules {
namespace {

class Leak final : public Check {
  struct Live {
    FindingId note;
    SiteId site;
  };

  // The device buffers of one call path.
  struct Path {
    facts::GrowingLeak facts;
    BufferId latest = BufferId::none;
    Bytes latest_size = 0;
    std::uint64_t frees_before_latest = 0;
    FindingId warning = FindingId::none;
  };

  void on_allocated(RuleContext& context, const Buffer& buffer) override {
    if (buffer.kind() == AllocationKind::symbol || buffer.kind() == AllocationKind::imported ||
        buffer.kind() == AllocationKind::registered)
      return;
    live_[buffer.id] = {
        context.raise(
            {.rule = Rule::leak, .facts = facts::Leak{buffer.memory()}, .buffer = buffer.id, .provisional = true}),
        buffer.call_path};
    if (!takes_device_memory(buffer.kind())) return;
    if (Path* filled = std::exchange(filled_the_gpu_, nullptr)) {
      filled->facts.failed_allocation = SiteId::none;
      judge(context, *filled);
    }
    Path& path = paths_[buffer.call_path];
    facts::Holder& holder = path.facts.holder;
    holder = {buffer.call_path, holder.buffers + 1, holder.bytes + buffer.with_header().size};
    // A pool would have used its latest block again if that were free and large enough.
    const bool replaces_latest = live_.contains(path.latest) && buffer.with_header().size <= path.latest_size;
    // A table that is built once is used later, which takes this back. Without CUPTI that use would not be seen.
    if (replaces_latest && frees_ != path.frees_before_latest && context.state.conditions.sees_driver &&
        !buffer.exported && abandoned_.insert(path.latest).second)
      path.facts.abandoned++;
    path.latest = buffer.id;
    path.latest_size = buffer.with_header().size;
    path.frees_before_latest = frees_;
    judge(context, path);
  }

  void on_retired(RuleContext& context, const Buffer& buffer) override {
    if (!live_.contains(buffer.id)) return;
    note_use(context, buffer.id);
    context.withdraw(live_.extract(buffer.id).mapped().note);
    if (!takes_device_memory(buffer.kind())) return;
    frees_++;
    Path& path = paths_.at(buffer.call_path);
    path.facts.holder.buffers--;
    path.facts.holder.bytes -= buffer.with_header().size;
    judge(context, path);
  }

  void on_failure(RuleContext& context) override {
    const auto* allocation = std::get_if<Allocate>(&context.call.operation);
    if (allocation == nullptr) return;
    const facts::AllocationFailed failure = describe_failure(context.state, context.call, *allocation);
    const facts::Holder* holder = main_holder(failure);
    if (holder == nullptr || filled_the_gpu_ != nullptr) return;
    filled_the_gpu_ = &paths_[holder->site];
    filled_the_gpu_->facts.failed_allocation = context.call.site;
    filled_the_gpu_->facts.held = failure.held;
    judge(context, *filled_the_gpu_);
  }

  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    transfer.for_each_buffer([&](const BoundEndpoint& end) { note_use(context, end.buffer->id); });
  }

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (abandoned_.empty()) return;
    if (kernel.may_write_any || kernel.may_have_hidden_pointers || may_follow_pointers(context.state, kernel.pointers))
      return note_use_of_all(context);
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer != nullptr) note_use(context, pointer.buffer->id);
    }
  }

  void on_graph_launch(RuleContext& context, const Graph& /*graph*/) override { note_use_of_all(context); }

  void note_use(RuleContext& context, BufferId buffer) {
    if (abandoned_.empty() || abandoned_.erase(buffer) == 0) return;
    Path& path = paths_.at(live_.at(buffer).site);
    path.facts.abandoned--;
    judge(context, path);
  }

  void note_use_of_all(RuleContext& context) {
    while (!abandoned_.empty()) note_use(context, *abandoned_.begin());
  }

  static void judge(RuleContext& context, Path& path) {
    const bool grows = path.facts.abandoned >= fewest_leaked;
    const bool filled = path.facts.failed_allocation != SiteId::none && path.facts.holder.buffers >= fewest_leaked;
    if (!grows && !filled) return context.withdraw(std::exchange(path.warning, FindingId::none));
    const Draft draft{.rule = Rule::leak,
                      .facts = path.facts,
                      .site = path.facts.holder.site,
                      .level = Level::warning,
                      .provisional = !filled,
                      .if_failed = !grows,
                      .evidence = {.identity = identity_of(path.facts.holder)}};
    if (path.warning == FindingId::none) path.warning = context.raise(draft);
    context.restate(path.warning, draft);
  }

  std::unordered_map<BufferId, Live> live_;
  std::unordered_map<SiteId, Path> paths_;
  std::unordered_set<BufferId> abandoned_;  // not used since their call path allocated the next, with a free in between
  Path* filled_the_gpu_ = nullptr;          // until an allocation succeeds again
  std::uint64_t frees_ = 0;
};

}  // namespace

constinit const RuleDefinition leak{
    .explanation =
        {
            .summary = "A buffer is still allocated when the process ends.",
            .details =
                "That alone is a note, since the driver frees everything at exit. It is a warning when one call "
                "path keeps allocating device buffers that are never freed or used again while the program frees "
                "others, or when its buffers hold most of the memory as the program fails for want of more.",
            .faulty = "for (Frame& frame : frames) {\n"
                      "  cudaMalloc(&d, bytes);\n"
                      "  process(frame, d);\n"
                      "}\n",
            .fixed = "for (Frame& frame : frames) {\n"
                     "  cudaMalloc(&d, bytes);\n"
                     "  process(frame, d);\n"
                     "  cudaFree(d);\n"
                     "}\n",
        },
    .make = make<Leak>,
};

}  // namespace cuaudit::rules
