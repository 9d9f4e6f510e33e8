// What a rule is: hooks that see each event with the state before it, and a way to raise findings.
#pragma once

#include <memory>

#include "core/rules/engine/blame.h"
#include "core/state/histories.h"
#include "core/state/observer.h"

namespace cuaudit::rules {

using state::Access;
using state::Accessor;
using state::BoundArgument;
using state::BoundEndpoint;
using state::Buffer;
using state::BufferResult;
using state::Epoch;
using state::Fault;
using state::Graph;
using state::Kernel;
using state::LaunchResult;
using state::PendingCopy;
using state::State;
using state::Stream;
using state::TracedLaunch;
using state::Transfer;

// A finding as a rule states it.
struct Draft {
  Rule rule{};
  facts::Facts facts;
  BufferId buffer = BufferId::none;  // whose history is shown
  SiteId site = SiteId::none;        // the call's, if none
  std::optional<Level> level;        // the rule's, if none
  std::string_view kernel;           // the call's, if empty and the finding is at the call's site
  std::vector<SiteId> kernel_sites;
  bool provisional = false;
  bool if_failed = false;
  std::vector<SiteId> if_read;
  bool injected = false;
  bool benign = false;  // of a failure, beyond what its API's row says
  Evidence evidence;
};

class RuleContext {
 public:
  RuleContext(const State& now, const Call& current, Findings& findings, Blame& blame, state::Histories& histories)
      : state(now), call(current), findings_(findings), blame_(blame), histories_(histories) {}

  const State& state;
  const Call& call;                // a blank one at a completion
  const Stream* stream = nullptr;  // set for transfers and launches

  FindingId raise(Draft draft) { return raise(std::move(draft), false); }
  // Raises a finding that says what is wrong with this call. If the call failed, it becomes that failure's finding.
  FindingId diagnose(Draft draft) { return diagnosis_ = raise(std::move(draft), !call.succeeded()); }
  // Gives a finding newer facts, and the conditions on which it now stands.
  void restate(FindingId finding, Draft draft);
  // Takes back one occurrence of a finding.
  void withdraw(FindingId finding) { findings_.withdraw(finding); }
  void add_kernel_site(FindingId finding, SiteId code) { findings_.add_kernel_site(finding, code); }

  [[nodiscard]] const Blame& blame() const { return blame_; }
  // Whether an outage or a fault that another call showed makes this one fail.
  [[nodiscard]] bool fails_as_consequence() const;

  [[nodiscard]] FindingId diagnosis() const { return diagnosis_; }
  [[nodiscard]] bool diagnosed() const { return diagnosis_ != FindingId::none; }
  // Whether the call may yet be blamed for its own arguments, whether it failed or not.
  [[nodiscard]] bool open_to_blame() const { return !diagnosed() && !has_expected_status() && !is_sticky(call.status); }
  [[nodiscard]] bool undiagnosed_failure() const { return !call.succeeded() && !has_expected_status() && !diagnosed(); }

 private:
  [[nodiscard]] bool has_expected_status() const;
  FindingId raise(Draft draft, bool failure);
  [[nodiscard]] Finding finding_of(Draft draft, bool failure) const;

  Findings& findings_;
  Blame& blame_;
  state::Histories& histories_;
  FindingId diagnosis_ = FindingId::none;
};

class Check {
 public:
  Check() = default;
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;
  virtual ~Check() = default;

  // A call failed, and nothing has yet looked at what it asked for.
  virtual void on_failure(RuleContext& /*context*/) {}
  // The first call to return a kernel's fault. Rules that can explain it are asked first.
  virtual void explain_fault(RuleContext& /*context*/, const state::Suspect& /*culprit*/) {}
  virtual void on_fault(RuleContext& /*context*/, const Fault& /*fault*/) {}
  virtual void on_transfer(RuleContext& /*context*/, const Transfer& /*transfer*/) {}
  virtual void on_overrun(RuleContext& /*context*/, const Transfer& /*transfer*/, SiteId /*allocated*/) {}
  virtual void on_launch(RuleContext& /*context*/, const Kernel& /*kernel*/) {}
  virtual void on_graph_launch(RuleContext& /*context*/, const Graph& /*graph*/) {}
  virtual void on_release(RuleContext& /*context*/, const Release& /*release*/) {}
  // No other rule has explained this failure.
  virtual void on_unexplained(RuleContext& /*context*/) {}
  virtual void on_driver_attempt(RuleContext& /*context*/, const DriverAttempt& /*attempt*/) {}
  virtual void on_early_read(RuleContext& /*context*/, const EarlyRead& /*read*/) {}
  virtual void on_crash(RuleContext& /*context*/, const Crash& /*crash*/) {}
  virtual void on_stall(RuleContext& /*context*/, std::span<const state::Suspect> /*started*/,
                        std::uint64_t /*milliseconds*/) {}
  virtual void on_retired(RuleContext& /*context*/, const Buffer& /*buffer*/) {}

  // These come after the change.
  virtual void on_allocated(RuleContext& /*context*/, const Buffer& /*buffer*/) {}
  virtual void on_completion(RuleContext& /*context*/, const PendingCopy& /*copy*/, const Completion& /*completion*/,
                             Verdict /*verdict*/) {}
  virtual void on_trace(RuleContext& /*context*/, const TracedLaunch& /*traced*/) {}
  virtual void on_launch_result(RuleContext& /*context*/, const LaunchResult& /*launch_result*/) {}
  virtual void after_call(RuleContext& /*context*/) {}
};

// The hooks that run most often are called only on the checks that override them.
struct MadeCheck {
  std::unique_ptr<Check> check;
  bool sees_launches = false;
  bool sees_calls = false;
};

struct RuleDefinition {
  Explanation explanation;
  MadeCheck (*make)() = nullptr;  // null for a rule that the reporter raises
};

template <class Kind>
MadeCheck make() {
  constexpr bool inherits_on_launch = requires {
    requires std::is_same_v<decltype(&Kind::on_launch), decltype(&Check::on_launch)>;
  };
  constexpr bool inherits_after_call = requires {
    requires std::is_same_v<decltype(&Kind::after_call), decltype(&Check::after_call)>;
  };
  return {std::make_unique<Kind>(), !inherits_on_launch, !inherits_after_call};
}

}  // namespace cuaudit::rules
