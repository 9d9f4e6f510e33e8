// One thread's stack of call frames. It takes each call at entry and at exit, runs the hooks, and records it.
#pragma once

#include <array>
#include <optional>

#include <unordered_set>
#include "core/model/function_ref.h"
#include "core/record/hooks/breadcrumb_hook.h"
#include "core/record/hooks/context_hook.h"
#include "core/record/hooks/copy_hook.h"
#include "core/record/hooks/deferred_hook.h"
#include "core/record/hooks/graph_hook.h"
#include "core/record/hooks/injection_hook.h"
#include "core/record/hooks/launch_hook.h"
#include "core/record/hooks/memory_hook.h"
#include "core/record/hooks/redzone_hook.h"
#include "core/record/hooks/statistics_hook.h"
#include "core/record/hooks/summary_hook.h"
#include "core/record/hooks/trace_hook.h"
#include "core/record/isolation.h"
#include "core/record/library_calls.h"
#include "core/record/session.h"

namespace cuaudit::record {

// Runs an API's decoder on the arguments that it was made with.
using Decoding = FunctionRef<void(decode::Request&)>;

class Recorder {
 public:
  explicit Recorder(Session& session) : session_(session), thread_(session.take_thread_number()) {}

  [[nodiscard]] const Session& session() const { return session_; }

  // Null outside any call.
  [[nodiscard]] const CallFrame* top() const { return depth_ == 0 ? nullptr : &frames_[depth_ - 1]; }

  // Whether a call of that API would be recorded now. Inside another call it only adds detail to that one, unless
  // that one has no decoder: then the driver calls that it makes are what shows its effect.
  [[nodiscard]] bool takes(Api api, platform::ReturnSlot caller) noexcept {
    if (depth_ != 0 && has_left_call(api, caller)) run_isolated([this] { abandon_calls(); });
    return depth_ == 0 || takes_inner(api);
  }

  // Returns the status to give in place of making the call, if --inject has chosen it.
  std::optional<int> enter(const CallInfo& call_info, Decoding decode) noexcept {
    CallFrame& frame = frames_[depth_++];
    frame.info = call_info;
    frame.begun = frame.captured = frame.traced = false;
    frame.forced_status.reset();
    frame.return_address = *call_info.caller;
    if (!info(call_info.api).has(trait::frequent) || injection_.is_used) at_entry(frame, decode);
    return frame.forced_status;
  }

  // Returns the status to give to the program. A callback at exit has a `caller` of its own.
  int leave(platform::ReturnSlot caller, Decoding decode, int status) noexcept {
    if (depth_ == 0) return status;
    CallFrame& frame = frames_[depth_ - 1];
    frame.info.caller = caller;
    if (!info(frame.info.api).has(trait::frequent) || must_record(frame, status))
      status = at_exit(frame, decode, status);
    depth_--;
    return status;
  }

  // A driver call that `takes` refuses.
  void enter_nested(const CallInfo& call_info, Decoding decode) noexcept;

  // From inside the driver's launch.
  void launch_starts(const probe::StartingLaunch& starting) noexcept;

  LibraryCalls& library_calls() { return library_calls_; }
  ThreadSites& sites() { return sites_; }

  // For --no-verify, where the driver cannot be asked.
  void note_context(Handle context) { reported_context_ = context; }

 private:
  // Set by <<<>>> just before its launch. Its stack has the user's line even where the launch is a tail call.
  struct Configured {
    SiteId site;
    Address caller;
  };

  // A status-only call that succeeds changes nothing, but the first call of any kind shows that the process uses CUDA.
  [[nodiscard]] bool must_record(const CallFrame& frame, int status) const {
    return frame.begun || status != 0 || session_.now() == 0;
  }

  [[nodiscard]] bool takes_inner(Api api) const;
  [[nodiscard]] bool has_left_call(Api api, platform::ReturnSlot caller) noexcept;
  void abandon_calls();
  auto hooks();
  void at_entry(CallFrame& frame, Decoding decode) noexcept;
  int at_exit(CallFrame& frame, Decoding decode, int status) noexcept;
  void begin(CallFrame& frame, Decoding decode);
  void finish(CallFrame& frame, Decoding decode, int status);
  void log_success(CallFrame& frame, Decoding decode);
  void find_context(Call& call);
  void amend(CallFrame& frame, const CallInfo& call_info);
  void amend_status_only(const CallInfo& call_info) noexcept;

  Session& session_;
  const std::uint32_t thread_;
  ThreadSites sites_{session_.sites};
  LibraryCalls library_calls_{session_, sites_, thread_};
  std::array<CallFrame, 2> frames_;
  std::size_t depth_ = 0;
  decode::Request inner_;
  std::vector<Argument> spare_arguments_;  // an earlier launch's, kept for their storage
  DirectMapped<bool, 64> recent_nestings_;
  std::unordered_set<std::uint64_t> known_nestings_;  // by the inner call and its distance from the outer on the stack
  std::optional<Configured> configured_;
  Handle reported_context_{};
  probe::ContextReader context_reader_;

  ContextHook contexts_{session_};
  MemoryHook memory_{session_};
  LaunchHook launches_{session_, sites_};
  DeferredHook deferred_{session_};
  StatisticsHook statistics_{session_};
  RedzoneHook redzones_{session_};
  TraceHook traces_{session_};
  SummaryHook summaries_{session_};
  BreadcrumbHook breadcrumbs_{session_};
  CopyHook copies_{session_};
  GraphHook graphs_{session_};
  InjectionHook injection_{session_};
};

}  // namespace cuaudit::record
