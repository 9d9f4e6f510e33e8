// The process dies of a fault in host code.
#include <algorithm>

#include "core/rules/all.h"
#include "core/state/launch_facts.h"

namespace cuaudit::rules {
namespace {

bool has_failed_host_allocation(const State& state) {
  return std::ranges::any_of(state.failed_allocations, [](const state::FailedAllocation& each) {
    return each.allocation.kind == AllocationKind::managed || each.allocation.kind == AllocationKind::pinned;
  });
}

class HostCrash final : public Check {
  void on_overrun(RuleContext& context, const Transfer& /*transfer*/, SiteId /*allocated*/) override {
    overrunning_ = context.call.thread;
  }

  void after_call(RuleContext& context) override {
    if (overrunning_ == context.call.thread) overrunning_.reset();
  }

  void on_crash(RuleContext& context, const Crash& crash) override {
    // That copy has its own finding.
    if (overrunning_) return;
    facts::HostCrash facts{crash.fault};
    Draft draft{.rule = Rule::host_crash, .site = crash.site};
    if (const std::optional<Address> address = crash.fault.address) {
      facts.buffer = state::buffer_offset(context.state, *address);
      if (const Buffer* buffer = state::buffer_at(context.state, *address)) {
        facts.memory = buffer->memory();
        facts.free = {buffer->freed_at, buffer->freed_by_reset};
        draft.buffer = buffer->id;
      } else if (has_failed_host_allocation(context.state)) {
        draft.evidence.invalid_pointer = {*address};
      }
    }
    draft.facts = facts;
    context.raise(std::move(draft));
  }

  std::optional<std::uint32_t> overrunning_;  // the thread that is inside a copy which runs past a heap block
};

}  // namespace

constinit const RuleDefinition host_crash{
    .explanation =
        {
            .summary = "The program dies of SIGSEGV, SIGBUS, SIGFPE or SIGILL after it has used CUDA.",
            .details = "It gives the innermost line of your own code and, if the address lies in a device buffer or a "
                       "freed one, says which. The program's own signal handlers run as they do natively, and it then "
                       "dies of the same signal, with its core dump. A fault that a handler recovers from gives no "
                       "finding.",
            .faulty = "printf(\"%f\\n\", d_sum[0]);\n",
            .fixed = "cudaMemcpy(&sum, d_sum, sizeof sum, cudaMemcpyDeviceToHost);\n"
                     "printf(\"%f\\n\", sum);\n",
        },
    .make = make<HostCrash>,
};

}  // namespace cuaudit::rules
