// One call that a thread is inside, and the interface of the features that act on it.
#pragma once

#include <optional>

#include "core/decode/request.h"
#include "core/platform/stacks.h"
#include "core/record/runtime.h"

namespace cuaudit::record {

// How a call was seen.
struct CallInfo {
  Api api{};
  bool per_thread = false;
  platform::ReturnSlot caller = nullptr;
  const Runtime* runtime = nullptr;  // null in a CUPTI callback
  bool old_batch_abi = false;
  const char* kernel_symbol = nullptr;
  std::uint32_t callback = 0;  // tells its exit from the exits of the calls inside it; 0 in a wrapper
  void* parameters = nullptr;  // of a driver call at its entry, in CUPTI's struct
};

struct CallFrame {
  CallInfo info;
  Address return_address{};
  decode::Request request;
  bool begun = false;                    // `request` is this call's; a status-only call gets one only if it fails
  bool captured = false;                 // its copy only adds a node to a graph
  std::optional<int> forced_status;      // given to the program in place of making the call
  Tick tick = 0;                         // once it is recorded
  bool traced = false;                   // and the trace has been fed
  std::vector<ScanRequest> added_scans;  // by that trace

  Call& call() { return request.call; }

  template <class Kind>
  Kind* operation() {
    return std::get_if<Kind>(&request.call.operation);
  }
};

// Each thread has its own hooks. `before` runs in the order of the recorder's list, and `after` in reverse.
class Hook {
 public:
  // A hook that the options have no use for is never run.
  explicit Hook(bool used = true) : is_used(used) {}
  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  virtual ~Hook() = default;

  // The call is about to be made. Not run for a status-only call.
  virtual void before(CallFrame& /*frame*/) {}

  // The runtime passes the call on to the driver as `inner`.
  virtual void nested(CallFrame& /*frame*/, const decode::Request& /*inner*/) {}

  // The call has returned, and its evidence is to be completed.
  virtual void after(CallFrame& /*frame*/) {}

  // The state now includes the call.
  virtual void recorded(CallFrame& /*frame*/) {}

  const bool is_used;
};

}  // namespace cuaudit::record
