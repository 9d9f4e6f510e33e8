// How the tracker shows each event to the rules: with its buffers looked up, and before the state changes.
#pragma once

#include "core/state/launch_result.h"
#include "core/state/state.h"

namespace cuaudit::state {

// A kernel's fault, when a call first returns it.
struct Fault {
  Status status{};
  Unfinished launches;
  bool unseen_work = false;      // work that is not among them may have faulted instead
  bool shown_by_launch = false;  // the current call is the launch, and it waited for its kernel

  [[nodiscard]] const Suspect* culprit() const {
    return launches.started.size() == 1 && !unseen_work ? &launches.started.front() : nullptr;
  }
};

// Captured work is shown only when its graph is launched.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void on_fault(const Fault& fault) = 0;
  // No launches and no time once it is over.
  virtual void on_stall(std::span<const Suspect> started, std::uint64_t milliseconds) = 0;
  // The call failed, and is not the launch that faulted. This comes before what it asked for.
  virtual void on_failure() = 0;
  virtual void on_transfer(const Transfer& transfer, const Stream& stream) = 0;
  virtual void on_launch(const Kernel& kernel, const Stream& stream) = 0;
  virtual void on_graph_launch(const Graph& graph, const Stream& stream) = 0;
  virtual void on_release(const Release& release) = 0;
  virtual void on_retired(const Buffer& buffer) = 0;
  // After the change.
  virtual void on_allocated(const Buffer& buffer) = 0;
  // Of the latest launch, unless the host could not wait for it.
  virtual void on_trace(const TracedLaunch& traced) = 0;
  // Of an earlier call, once its scan results have arrived. Its buffers may have been freed since.
  virtual void on_launch_result(LaunchResult& launch_result) = 0;
};

}  // namespace cuaudit::state
