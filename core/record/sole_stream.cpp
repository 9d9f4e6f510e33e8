#include "core/record/sole_stream.h"

#include <thread>

namespace cuaudit::record {

void SoleStream::note(StreamKey stream, std::shared_ptr<probe::Scratch> scratch, std::function<bool()> has_run) {
  const std::lock_guard guard(lock_);
  latest_ = {stream, std::move(scratch), std::move(has_run)};
  has_latest_ = true;
}

void SoleStream::await_latest(std::optional<StreamKey> work_in) {
  const std::lock_guard guard(lock_);
  if (!latest_ || latest_->stream == work_in) return;
  const probe::Driver& api = *probe::driver();
  const probe::InContext in_context(api, latest_->scratch->home.context);
  const probe::RelaxedCapture relaxed(api);
  const auto has_faulted = [&] {
    return is_sticky(Status{static_cast<int>(api.cuStreamQuery(latest_->scratch->own_stream()))});
  };
  // The work ahead may be waiting for another process.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  for (; in_context && !latest_->has_run() && !has_faulted() && std::chrono::steady_clock::now() < deadline;
       std::this_thread::yield())
    is_usable_ = false;
  latest_.reset();
  has_latest_ = false;
}

void SoleStream::forget(const Reset& reset) {
  const std::lock_guard guard(lock_);
  if (latest_ && reset.ends(latest_->stream.context, latest_->stream.device)) latest_.reset();
}

}  // namespace cuaudit::record
