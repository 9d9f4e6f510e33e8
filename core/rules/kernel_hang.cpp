// The program is stopped while a launch is making no progress.
#include <algorithm>

#include <utility>
#include "core/rules/all.h"
#include "core/state/launch_facts.h"

namespace cuaudit::rules {
namespace {

using state::Suspect;

// Then the wait may be for the host, with every kernel long finished. A kernel that polls counts as such work itself.
bool stream_may_wait_for_host(const State& state, std::span<const Suspect> started) {
  const auto polls = [](const Suspect& each) {
    return std::ranges::count(each.arguments, Passing::volatile_pointer, &Argument::passing) != 0;
  };
  return state.streams.pending(state::Queued::host_function) ||
         (state.streams.pending(state::Queued::value_wait) && std::ranges::none_of(started, polls));
}

class KernelHang final : public Check {
  void on_stall(RuleContext& context, std::span<const Suspect> started, std::uint64_t milliseconds) override {
    constexpr std::uint64_t milliseconds_a_launch = 1000;
    withdraw(context);
    // Several launches may have run one after another, and only their total time is known.
    if (started.empty() || milliseconds < milliseconds_a_launch * started.size() ||
        stream_may_wait_for_host(context.state, started))
      return;
    const Suspect& first = started.front();
    const Draft draft{.rule = Rule::kernel_hang,
                      .facts = facts::KernelHang{list_suspects(context.state, started, first), started.size(),
                                                 launch_call(context.state, first), milliseconds},
                      .site = first.launch.site,
                      .kernel = context.state.kernels.name_of(first.launch.kernel).demangled,
                      .if_failed = true};
    context.restate(finding_ = context.raise(draft), draft);
    launch_ = first.launch.epoch;
  }

  void after_call(RuleContext& context) override {
    if (finding_ != FindingId::none && (context.state.streams.is_done(launch_) || is_sticky(context.call.status)))
      withdraw(context);
  }

  void on_crash(RuleContext& context, const Crash& /*crash*/) override { withdraw(context); }

  void withdraw(RuleContext& context) { context.withdraw(std::exchange(finding_, FindingId::none)); }

  FindingId finding_ = FindingId::none;
  Epoch launch_;
};

}  // namespace

constinit const RuleDefinition kernel_hang{
    .explanation =
        {
            .summary = "The program is stopped while a launch has been running for over a second.",
            .details =
                "Stop a program that hangs in any way, such as with Ctrl-C or `timeout`, and this names the launch "
                "with its arguments and how long it had run. A kernel that is only slow looks the same. It needs "
                "a sign that the launch has not ended: the program is waiting for it, or has queued more work "
                "behind it.",
            .faulty = "for (unsigned i = first; i < n; i += stride) out[i] = 0;  // n is 2^32\n",
            .fixed = "for (size_t i = first; i < n; i += stride) out[i] = 0;\n",
        },
    .make = make<KernelHang>,
};

}  // namespace cuaudit::rules
