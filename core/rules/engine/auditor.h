// Gives each event to the tracker, and runs the rules on what it shows. A pure function of the events: no CUDA, no I/O.
#pragma once

#include <memory>
#include <vector>

#include "core/rules/engine/check.h"
#include "core/rules/engine/failed_downloads.h"
#include "core/rules/engine/last_errors.h"
#include "core/state/tracker.h"

namespace cuaudit::rules {

std::vector<MadeCheck> checks_of_all_rules();

class Auditor final : private state::Observer {
 public:
  explicit Auditor(RecordSink& sink, std::vector<MadeCheck> checks = checks_of_all_rules());

  void feed(const Event& event);
  void feed(const Call& call);
  void feed(const Overrun& overrun);
  void feed(const Completion& completion);
  void feed(const Conditions& conditions) { tracker_.apply(conditions); }
  void feed(const DriverAttempt& attempt);
  void feed(const Progress& progress);
  void feed(const Crash& crash);
  void feed(const ScanResults& scan_results);
  void feed(const KernelTrace& trace);
  void feed(const EarlyRead& read);
  void feed(const PoisonLost& lost) { tracker_.apply(lost); }
  void feed(const Annotation& annotation) { tracker_.apply(annotation); }
  void feed(const Unchecked& unchecked) { tracker_.apply(unchecked); }

  [[nodiscard]] const State& state() const { return tracker_.state(); }

 private:
  void on_fault(const Fault& fault) override;
  void on_failure() override;
  void on_stall(std::span<const state::Suspect> started, std::uint64_t milliseconds) override {
    notify(&Check::on_stall, started, milliseconds);
  }
  void on_transfer(const Transfer& transfer, const Stream& stream) override;
  void on_launch(const Kernel& kernel, const Stream& stream) override;
  void on_graph_launch(const Graph& graph, const Stream& stream) override;
  void on_release(const Release& release) override { notify(&Check::on_release, release); }
  void on_retired(const Buffer& buffer) override;
  void on_allocated(const Buffer& buffer) override { notify(&Check::on_allocated, buffer); }
  void on_trace(const TracedLaunch& traced) override { notify(&Check::on_trace, traced); }
  void on_launch_result(LaunchResult& launch_result) override;

  RuleContext& begin(const Call& call) { return context_.emplace(state(), call, findings_, blame_, histories_); }
  RuleContext& context() { return *context_; }  // NOLINT(bugprone-unchecked-optional-access): `begin` comes first
  void explain_failure();
  void judge_library_call(const LibraryCall& library);

  template <class Hook, class... Arguments>
  void notify(Hook hook, const Arguments&... arguments) {
    for (const auto& check : checks_) (check.get()->*hook)(context(), arguments...);
  }

  state::Histories histories_;
  state::Tracker tracker_;
  Findings findings_;
  Blame blame_{tracker_.state(), findings_};
  FailedDownloads failed_downloads_{findings_};
  LastErrors last_errors_;
  LastErrors blas_errors_;                      // what cublasGetError returns, in any thread
  std::optional<std::uint32_t> failed_thread_;  // that made the last call which failed
  std::vector<std::unique_ptr<Check>> checks_;
  std::vector<Check*> launch_checks_, call_checks_;
  std::optional<RuleContext> context_;
  const Call no_call_;
};

}  // namespace cuaudit::rules
