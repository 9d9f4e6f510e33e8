// What a rule is: hooks that see each event before it changes the state, and a way to raise findings.
#pragma once

#include <memory>
#include <span>

#include "core/rules/engine/causes.h"
#include "core/rules/engine/findings.h"
#include "core/state/histories.h"
#include "core/state/state.h"
#include "core/state/work.h"

namespace cuaudit::rules {

using namespace state;  // NOLINT(google-build-using-namespace)

// What a finding is about. It is known at every occurrence, while the text is built only when it is wanted.
struct Subject {
  Rule rule{};
  SiteId site = SiteId::none;  // the call's, if none
  BufferId buffer = BufferId::none;
  int variant = 0;
  bool provisional = false;
};

class RuleContext {
 public:
  RuleContext(const State& now, const Call& current, Findings& all, Causes& links, Histories& histories)
      : state(now), call(current), findings(all), causes(links), histories_(histories) {}

  const State& state;
  const Call& call;  // a blank one at a completion
  Findings& findings;
  Causes& causes;
  const Stream* stream = nullptr;  // set for transfers and launches

  // `write` fills in the text of a Finding, and may change its level or cause.
  template <class Write>
  FindingId raise(Subject subject, const Write& write) {
    return raise(subject, false, write);
  }

  // Raises a finding that says what is wrong with this call. If the call failed, it becomes that failure's finding.
  template <class Write>
  FindingId diagnose(Subject subject, const Write& write) {
    if (!call.succeeded()) subject.variant = raw(call.status);
    return diagnosis_ = raise(subject, !call.succeeded(), write);
  }

  // For use while writing a finding. One mistake, such as a wrong count, often shows on several lines: this folds the
  // finding under the first that had the same `mistake` in its own rule, or in `family`.
  void fold_with_same(Finding& finding, std::uint64_t mistake, std::optional<Rule> family = std::nullopt);
  // Shows a buffer's history without taking the blame for what else befalls it.
  void show_history(Finding& finding, const Buffer& buffer);

  [[nodiscard]] FindingId diagnosis() const { return diagnosis_; }
  [[nodiscard]] bool diagnosed() const { return diagnosis_ != FindingId::none; }
  // Whether the call may yet be blamed for its own arguments, whether it failed or not.
  [[nodiscard]] bool open_to_blame() const {
    return !diagnosed() && !is_expected(call.status) && !is_sticky(call.status);
  }
  [[nodiscard]] bool undiagnosed_failure() const {
    return !call.succeeded() && !is_expected(call.status) && !diagnosed();
  }

 private:
  // Kept out of line, so that the code which runs for a correct call lies close together.
  template <class Write>
  [[gnu::cold, gnu::noinline]] FindingId raise(Subject subject, bool failure, const Write& write) {
    if (subject.site == SiteId::none) subject.site = call.site;
    const auto [id, wants_text] = findings.count({subject.rule, subject.site, subject.variant});
    if (wants_text) {
      Finding finding = outline(subject, failure);
      finding.id = id;
      write(finding);
      findings.write(std::move(finding));
    }
    link(subject, id);
    return id;
  }

  [[nodiscard]] Finding outline(const Subject& subject, bool failure) const;
  void link(const Subject& subject, FindingId id);

  Histories& histories_;
  FindingId diagnosis_ = FindingId::none;
};

// Captured work reaches no hook until its graph is launched.
class Check {
 public:
  Check() = default;
  Check(const Check&) = delete;
  Check& operator=(const Check&) = delete;
  virtual ~Check() = default;

  // A call failed, and nothing has yet looked at what it asked for.
  virtual void on_failure(RuleContext& /*context*/) {}
  // The first call to fail with a kernel's fault. Suspects are in order of launch.
  virtual void on_fault(RuleContext& /*context*/, std::span<const RecentLaunch* const> /*suspects*/) {}
  virtual void on_transfer(RuleContext& /*context*/, const Transfer& /*transfer*/) {}
  virtual void on_overrun(RuleContext& /*context*/, const Transfer& /*transfer*/) {}
  virtual void on_launch(RuleContext& /*context*/, const Kernel& /*kernel*/) {}
  virtual void on_graph_launch(RuleContext& /*context*/, const Graph& /*graph*/) {}
  virtual void on_release(RuleContext& /*context*/, const Release& /*release*/) {}
  // No other rule has explained this failure.
  virtual void on_unexplained(RuleContext& /*context*/) {}
  virtual void on_driver_attempt(RuleContext& /*context*/, const DriverAttempt& /*attempt*/) {}
  virtual void on_retired(RuleContext& /*context*/, const Buffer& /*buffer*/) {}

  // These come after the change.
  virtual void on_born(RuleContext& /*context*/, const Buffer& /*buffer*/) {}
  virtual void on_completion(RuleContext& /*context*/, const PendingCopy& /*copy*/, const Completion& /*completion*/,
                             Verdict /*verdict*/) {}
  virtual void after_call(RuleContext& /*context*/) {}
};

// The hooks that run most often are called only on the checks that override them.
struct MadeCheck {
  std::unique_ptr<Check> check;
  bool sees_launches = false;
  bool sees_calls = false;
};

struct RuleDefinition {
  Rule rule{};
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
