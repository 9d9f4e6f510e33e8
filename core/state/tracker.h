// The one writer of the state.
#pragma once

#include "core/state/counters.h"
#include "core/state/histories.h"
#include "core/state/observer.h"
#include "core/state/ordering.h"
#include "core/state/pending_scans.h"

namespace cuaudit::state {

struct ClosedCopy {
  PendingCopy copy;
  Verdict verdict{};
};

class Tracker {
 public:
  Tracker(RecordSink& sink, Histories& histories, Observer& observer)
      : state_(sink), sink_(sink), counters_(sink), histories_(histories), observer_(observer) {}

  [[nodiscard]] const State& state() const { return state_; }

  void apply(const Call& call);
  void apply(const Conditions& conditions) { state_.conditions = conditions; }
  void apply(const Progress& progress);
  void apply(const ScanResults& scan_results);
  void apply(const PoisonLost& lost);
  void apply(const KernelTrace& trace);
  void apply(const Annotation& annotation);
  void apply(const Unchecked& unchecked) { sink_.add(unchecked); }
  // Empty for a copy that is not pending, and for a download that is held: its ends differ, but the host may be polling
  // its destination and have changed it. That shows when the program either waits for it or reuses the memory.
  std::optional<ClosedCopy> apply(const Completion& completion);

  // The held ones that can now be judged, to be applied again.
  std::vector<Completion> take_released();
  [[nodiscard]] bool holds_any() const { return !held_.empty(); }

 private:
  // tracker.cpp
  void apply(const Call& /*call*/, const Other& /*other*/) {}
  void apply(const Call& /*call*/, const ReadLastError& /*read*/) {}
  void apply(const Call& /*call*/, const LibraryCall& /*library*/) {}
  void apply(const Call& call, const Order& order);
  void apply(const Call& call, const EnablePeer& peer);
  // Null if the call only adds a node to a graph that is being captured.
  Stream* enter(const Call& call);
  [[nodiscard]] Step step_of(const Call& call, const Stream* stream, Action action,
                             KernelId kernel = KernelId::none) const;
  void add_step(const Call& call, const Stream* stream, Buffer& buffer, Action action, Range range);
  void stamp(Access& access, const Call& call, const Stream& stream) const {
    access.epoch = {stream.id, state_.now};
    access.thread = call.thread;
    access.site = call.site;
  }
  void add_access(const Call& call, const Stream& stream, Buffer& buffer, Access access);
  void note_write(const Call& call, Buffer& buffer, Action action) const {
    buffer.last_write = state_.now;
    buffer.last_writer = call.site;
    buffer.last_write_was = action;
    buffer.contents.reset();
  }

  // track_memory.cpp
  void apply(const Call& call, const Allocate& asked);
  void apply(const Call& call, const Release& release);
  void apply(const Call& call, const Export& exported);
  void apply(const Call& call, const Reset& reset);
  void apply(const Call& call, const Unload& unload);
  const Buffer& allocate(const Call& call, const Allocate& allocation);
  void retire(const Call& call, Buffer& buffer);
  template <class Test>
  void retire_if(const Call& call, const Test& test);

  // track_annotations.cpp
  static void add_region(Buffer& buffer, const Region& region);

  // track_transfers.cpp
  void apply(const Call& call, const Copy& copy);
  void apply(const Call& call, const CopyBatch& batch);
  void apply(const Call& call, const Fill& fill);
  void adopt_symbol(const Call& call, const Endpoint& end);
  void order_across_contexts(const Call& call, Stream& stream, const Transfer& transfer);
  [[nodiscard]] bool is_held(const PendingCopy& copy) const;
  void apply_transfer(const Call& call, Stream& stream, const Transfer& transfer);
  void note_values(const Transfer& transfer, std::uint32_t index);
  void queue_transfer(const Call& call, Stream& stream, const Transfer& transfer, CopyId id);

  // track_launches.cpp
  void apply(const Call& call, const Launch& launch);

  void note_parameter(Stream& stream, Buffer& buffer, const Argument& argument);
  void add_kernel_access(const Call& call, const Stream& stream, const Kernel& kernel, const BoundArgument& pointer);
  void queue_kernel(const Call& call, Stream& stream, const Kernel& kernel, KernelId id);

  void queue_unbounded_write(Stream& stream);
  void remember_launch(const Call& call, const Stream& stream, const Launch* launch, KernelId id);

  // track_graphs.cpp
  void apply(const Call& call, const GraphBuild& build);
  void apply(const Call& call, const GraphLaunch& launch);
  void apply(const Call& call, const GraphDestroy& destroy);
  void queue_graph(const Call& call, Stream& stream, Graph& graph, CopyId first);
  void queue_graph_transfers(const Call& call, Stream& stream, const Graph& graph, CopyId first);

  // track_scans.cpp. These come before the call's writes are added to its buffers.
  void expect_launch_scans(const Call& call, const Stream& stream, const Launch& launch, KernelId id,
                           const Footprint* footprint);
  static Contents& contents_of(Buffer& buffer);
  void add_slice(LaunchResult& launch_result, Buffer& buffer, const ScanRequest& scan);
  void expect_graph_scans(const Call& call, const Stream& stream);
  void expect_copy_scans(const Call& call, const Stream& stream, const Transfer& transfer);
  LaunchResult launch_result_of(const Call& call, const Stream& stream);
  void expect(LaunchResult launch_result);
  void add_change(const LaunchResult& launch_result, const BufferResult& buffer_result);

  // track_traces.cpp
  // Returns the footprint of like launches; null if there is none.
  const Footprint* expect_trace(const Call& call, const Stream& stream, const Launch& launch, KernelId id);
  void count_untraced(const Call& call, const Launch& launch, KernelId id);
  void note_writer(const BoundArgument& pointer, const PointerUse& use, FunctionRef<LaunchFacts()> launch);
  [[nodiscard]] LaunchFacts facts_of_launch(const Call& call, const Launch& launch, KernelId id) const;

  // track_faults.cpp
  [[nodiscard]] bool is_in_fault(const Call& call) const;
  // Whether the call, which returned a kernel's fault, is itself the launch of that kernel.
  [[nodiscard]] bool is_faulting_launch(const Call& call) const;
  void detect_fault(const Call& call, Status status, bool shown_by_launch);
  void update_running();

  State state_;
  RecordSink& sink_;
  Counters counters_;
  OrderingCalls ordering_{state_.streams};
  Histories& histories_;
  Observer& observer_;
  std::vector<BoundArgument> pointers_;
  bool ran_ = false;        // the current call succeeded, or is a launch that ran and faulted
  Handle known_context_{};  // the latest to be put in the state
  std::vector<Completion> held_;
  PendingScans pending_scans_;
  Progress at_fault_;
  struct ExpectedTrace {
    Call call;
    KernelId kernel{};
    Footprint* footprint = nullptr;
    std::uint64_t occasion = 0;
    TracedLaunch traced;
  };
  std::optional<ExpectedTrace> expected_trace_;
  std::optional<std::pair<Tick, std::optional<KernelAccess>>> traced_fault_;  // the launch, and its access
  std::optional<Epoch> running_;  // the first of the launches that the record lists as running
};

}  // namespace cuaudit::state
