// Runs each event past the rules and then into the state. A pure function of the events: no CUDA, no I/O.
#pragma once

#include <memory>
#include <vector>

#include "audit/check.h"
#include "audit/tracker.h"

namespace cuaudit::audit {

class Auditor {
 public:
  explicit Auditor(LedgerSink& sink);

  void feed(const Event& event);
  void feed(const Call& call);
  void feed(const Overrun& overrun);
  void feed(const Completion& completion);
  void feed(const Conditions& conditions) { state_.conditions = conditions; }
  void feed(const DriverAttempt& attempt);

  // For questions (see outlook.h). Entering a stream applies only ordering that its next work would have anyway.
  [[nodiscard]] const State& state() const { return state_; }
  [[nodiscard]] const Tallies& tallies() const { return tallies_; }
  const Stream& stream_of(const Call& call) { return state_.streams.enter(call); }

 private:
  void act(Scene& /*scene*/, const Other& /*other*/) {}
  void act(Scene& scene, const Allocate& allocation);
  void act(Scene& scene, const Release& release);
  void act(Scene& scene, const Export& exported);
  void act(Scene& scene, const Reset& reset);
  void act(Scene& scene, const Unload& unload);
  void act(Scene& scene, const Copy& copy);
  void act(Scene& scene, const CopyBatch& batch);
  void act(Scene& scene, const Fill& fill);
  void act(Scene& scene, const Launch& launch);
  void act(Scene& scene, const GraphBuild& build);
  void act(Scene& scene, const GraphLaunch& launch);
  void act(Scene& scene, const GraphDestroy& destroy);
  void act(Scene& scene, const Order& order);
  void act(Scene& scene, const EnablePeer& peer);
  void act(Scene& scene, const ReadLastError& read);

  // Null if the call only adds a node to a graph that is being captured.
  Stream* enter(Scene& scene);
  void transfer(Scene& scene, Stream& stream, const Transfer& transfer);
  void run_graph(Scene& scene, Stream& stream, const Graph& graph, Ticket first);
  void adopt_symbol(const Call& call, const End& end);
  void retire(Scene& scene, Buffer& buffer);
  template <class Test>
  void retire_if(Scene& scene, const Test& test);
  void report_fault(Scene& scene);
  void explain(Scene& scene);
  Scene scene_of(const Call& call) { return {state_, call, findings_, causes_, stories_}; }

  template <class Hook, class... Arguments>
  void notify(Hook hook, Scene& scene, const Arguments&... arguments) {
    for (const auto& check : checks_) (check.get()->*hook)(scene, arguments...);
  }

  State state_;
  Stories stories_;
  Tallies tallies_;
  Tracker tracker_;
  Findings findings_;
  Causes causes_;
  std::vector<std::unique_ptr<Check>> checks_;
  std::vector<Check*> launch_checks_, call_checks_;
  std::vector<BoundArgument> pointers_;
  const Call no_call_;
};

}  // namespace cuaudit::audit
