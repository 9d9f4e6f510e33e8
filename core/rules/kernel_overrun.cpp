// A kernel read or wrote outside a buffer, or outside its shared memory.
#include <deque>
#include <utility>

#include "core/rules/all.h"
#include "core/rules/engine/trace_facts.h"
#include "core/rules/provenance/lineage.h"

namespace cuaudit::rules {
namespace {

class KernelOverrun final : public Check {
  void on_trace(RuleContext& context, const TracedLaunch& traced) override {
    const state::Buffers& buffers = context.state.buffers;
    std::optional<Draft> draft;
    for (const StrayAccess& stray : traced.trace.strays) {
      const KernelAccess& access = stray.first;
      const Buffer* home = buffers.live_at(stray.buffer);
      // A library's kernel may load more than it uses.
      if ((home == nullptr && !access.shared) || freed_buffer_of(context.state, traced.trace, stray) != nullptr ||
          (traced.in_library && (access.shared || access.does == AccessKind::read)))
        continue;
      if (!draft) {
        const Buffer* neighbour = access.shared ? nullptr : buffers.live_at(access.address);
        facts::KernelOverrun facts{
            .launch = *traced.launch, .written = {.buffer_size = traced.trace.shared_size}, .access = access};
        if (home != nullptr) {
          facts.written = elements_of(*home, access, stray.range, stray.buffer);
          facts.offset = static_cast<std::int64_t>(access.address - stray.buffer);
        }
        if (neighbour != nullptr && neighbour != home) facts.neighbour = neighbour->site;
        if (const state::Region* region = neighbour != nullptr ? neighbour->regions.at(access.address) : nullptr;
            region != nullptr && region->is_live() && region->range.begin != stray.buffer)
          facts.neighbour = region->site;
        draft = {.rule = Rule::kernel_overrun,
                 .buffer = home != nullptr ? home->id : BufferId::none,
                 .site = traced.launch->site,
                 .level = facts.neighbour != SiteId::none ? Level::warning : Level::error,
                 .kernel = traced.launch->kernel,
                 .evidence = after_unwritten_read(traced, {&access})};
        if (home != nullptr && !draft->evidence.identity)
          draft->evidence.identity = {Link::same_range, raw(home->id), raw(stray.range.end())};
        draft->facts = std::move(facts);
      }
      draft->kernel_sites.push_back(access.code);
    }
    if (draft) context.raise(std::move(*draft));
  }

  // By the redzones, for launches that were not traced.
  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    if (launch_result.overruns || launch_result.buffers.empty()) return;
    const std::optional<state::UnreadLaunch>& unread = launch_result.buffers.back().unread;
    if (launch_result.launch == nullptr && !unread) return;
    const facts::NumberedLaunch launch = launch_result.launch != nullptr ? *launch_result.launch : unread->facts();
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
        facts::KernelOverrun facts{launch, damage.where, buffer_result.neighbour, damage.earlier,
                                   launch_result.work_beside};
        if (buffer_result.unread) facts.unread = buffer_result.unread->facts();
        const bool certain = !in_neighbour && !damage.earlier && !launch_result.work_beside;
        const FindingId finding = raise(std::move(facts), buffer_result, certain);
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
            .summary = "A kernel read or wrote before or behind a buffer.",
            .details = "By default the unused bytes after each output are compared across a line's first two launches. "
                       "Where there are none, the start of the next buffer is, if no kernel has reason to write it and "
                       "no other stream or thread is at work; that is a warning. With --deep, a traced launch gives "
                       "the line, thread and element of any read or write before or behind a buffer or outside the "
                       "block's shared memory. One that runs on into a buffer which the kernel was not given is a "
                       "warning. In other launches, redzones show writes, and reads whose value reaches an output. "
                       "Pitch padding gives no finding, and nor does the inside of a pool, unless the program has "
                       "registered its regions through NVTX.",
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
