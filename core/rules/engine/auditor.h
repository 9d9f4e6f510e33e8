// Runs each event past the rules and then into the state. A pure function of the events: no CUDA, no I/O.
#pragma once

#include <memory>
#include <vector>

#include "core/rules/engine/check.h"
#include "core/state/tracker.h"

namespace cuaudit::rules {

class Auditor {
 public:
  explicit Auditor(RecordSink& sink);

  void feed(const Event& event);
  void feed(const Call& call);
  void feed(const Overrun& overrun);
  void feed(const Completion& completion);
  void feed(const Conditions& conditions) { state_.conditions = conditions; }
  void feed(const DriverAttempt& attempt);

  // For questions (see outlook.h). Entering a stream applies only ordering that its next work would have anyway.
  [[nodiscard]] const State& state() const { return state_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }
  const Stream& stream_of(const Call& call) { return state_.streams.enter(call); }

 private:
  void act(RuleContext& /*context*/, const Other& /*other*/) {}
  void act(RuleContext& context, const Allocate& allocation);
  void act(RuleContext& context, const Release& release);
  void act(RuleContext& context, const Export& exported);
  void act(RuleContext& context, const Reset& reset);
  void act(RuleContext& context, const Unload& unload);
  void act(RuleContext& context, const Copy& copy);
  void act(RuleContext& context, const CopyBatch& batch);
  void act(RuleContext& context, const Fill& fill);
  void act(RuleContext& context, const Launch& launch);
  void act(RuleContext& context, const GraphBuild& build);
  void act(RuleContext& context, const GraphLaunch& launch);
  void act(RuleContext& context, const GraphDestroy& destroy);
  void act(RuleContext& context, const Order& order);
  void act(RuleContext& context, const EnablePeer& peer);
  void act(RuleContext& context, const ReadLastError& read);

  // Null if the call only adds a node to a graph that is being captured.
  Stream* enter(RuleContext& context);
  void transfer(RuleContext& context, Stream& stream, const Transfer& transfer);
  void run_graph(RuleContext& context, Stream& stream, const Graph& graph, CopyId first);
  void adopt_symbol(const Call& call, const Endpoint& end);
  void retire(RuleContext& context, Buffer& buffer);
  template <class Test>
  void retire_if(RuleContext& context, const Test& test);
  void report_fault(RuleContext& context);
  void explain(RuleContext& context);
  RuleContext context_of(const Call& call) { return {state_, call, findings_, causes_, histories_}; }

  template <class Hook, class... Arguments>
  void notify(Hook hook, RuleContext& context, const Arguments&... arguments) {
    for (const auto& check : checks_) (check.get()->*hook)(context, arguments...);
  }

  State state_;
  Histories histories_;
  Counters counters_;
  Tracker tracker_;
  Findings findings_;
  Causes causes_;
  std::vector<std::unique_ptr<Check>> checks_;
  std::vector<Check*> launch_checks_, call_checks_;
  std::vector<BoundArgument> pointers_;
  const Call no_call_;
};

}  // namespace cuaudit::rules
