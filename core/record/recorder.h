// Takes each call once, at entry and at exit, gathers its evidence and passes it on. There is one for each thread.
#pragma once

#include <optional>

#include "core/model/function_ref.h"
#include "core/platform/stacks.h"
#include "core/process/process.h"
#include "core/record/copy_evidence.h"
#include "core/record/launch_evidence.h"

namespace cuaudit::record {

// How a call was seen.
struct CallInfo {
  Api api{};
  bool per_thread = false;
  platform::ReturnSlot caller = nullptr;
  const Runtime* runtime = nullptr;  // null in a CUPTI callback
  bool old_batch_abi = false;
  const char* kernel_symbol = nullptr;
};

// Runs an API's decoder on the arguments that it was made with.
using Decoding = FunctionRef<void(decode::Request&)>;

class Recorder {
 public:
  // Null if this thread's calls are not to be recorded now: they are cuaudit's own, or it has stepped aside.
  static Recorder* of_this_thread() noexcept;

  // Whether this thread is inside a call that is being recorded. Starts nothing.
  static bool is_recording() noexcept;

  explicit Recorder(Session& session) : session_(session), thread_(session.take_thread_number()) {}

  // The outermost call owns the record. Those nested in it only add detail.
  [[nodiscard]] bool in_call() const { return in_call_; }

  // Returns the status to give in place of making the call, if --inject has chosen it.
  std::optional<int> enter(const CallInfo& call_info, Decoding decode) noexcept;
  // Returns the status to give to the program.
  int leave(const CallInfo& call_info, Decoding decode, int status) noexcept;
  void enter_nested(const CallInfo& call_info, Decoding decode) noexcept;

  // For --no-verify, where the driver cannot be asked.
  void note_context(Handle context) { reported_context_ = context; }

  // Which callback entered the call, if any. It is the way in's to set.
  std::uint64_t owner = 0;

 private:
  // Set by <<<>>> just before its launch. Its stack has the user's line even where the launch is a tail call.
  struct Configured {
    SiteId site;
    Address caller;
  };

  void begin(const CallInfo& call_info, Decoding decode);
  void gather_before(const CallInfo& call_info);
  void gather_after(const CallInfo& call_info);
  void finish(const CallInfo& call_info, Decoding decode, int status);
  std::optional<int> inject();
  int with_injected_error(Api api, int status);
  SiteId site_of(const CallInfo& call_info);
  void prepare_context(const Runtime* runtime);
  void poison(const Allocate& allocation) const;
  static void on_driver_log(void* data, int level, char* message, std::size_t length);

  Session& session_;
  const std::uint32_t thread_;
  platform::StackCache stacks_;
  decode::Request request_;
  std::optional<CopyEvidence> copies_;
  std::optional<LaunchEvidence> launch_;
  std::optional<Configured> configured_;
  const Injection* injection_ = nullptr;
  int injected_error_ = 0;
  Handle reported_context_{};
  Handle prepared_context_{};
  bool in_call_ = false;
  bool begun_ = false;
  probe::KernelReader kernels_;
};

}  // namespace cuaudit::record
