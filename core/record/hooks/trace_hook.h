// Chooses the launches to trace, and keeps other threads from queueing work meanwhile.
#pragma once

#include <mutex>

#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

// Whether --deep is on for that kernel, by its name or this thread's label.
bool is_deep_kernel(const Options& options, std::string_view kernel);

class TraceHook final : public Hook {
 public:
  explicit TraceHook(Session& session) : Hook(session.options.deep), session_(session) {}

  void before(CallFrame& frame) override;
  void nested(CallFrame& frame, const decode::Request& inner) override;
  void after(CallFrame& frame) override;
  void recorded(CallFrame& frame) override;

  void launch_starts(CallFrame& frame, const probe::StartingLaunch& starting);

 private:
  enum class Author : std::uint8_t { unknown, user, pytorch, nvidia };

  Author author_of(const Call& call, const Launch& launch);
  void choose(Call& call, Launch& launch, void* function);
  void share_lock();
  void close_open_trace(const Call& call);

  Session& session_;
  std::shared_lock<std::shared_timed_mutex> shared_{session_.tracer.launching, std::defer_lock};
  std::unique_lock<std::shared_timed_mutex> exclusive_{session_.tracer.launching, std::defer_lock};
  bool awaits_start_ = false;
  DirectMapped<Author, 1024> authors_;  // by site and kernel
};

}  // namespace cuaudit::record
