#include "core/record/idle_wait.h"

#include <thread>

#include <utility>
#include "core/record/session.h"

namespace cuaudit::record {
namespace {

struct BusyStream {
  Handle context{}, stream{};
};

// Empty if one of them cannot be queried: it has been destroyed, or is another thread's own.
std::optional<std::vector<BusyStream>> busy_streams(const state::State& state, const Call& call) {
  std::vector<BusyStream> busy;
  for (const state::Stream* stream : state.streams.with_pending(state::Queued::anything)) {
    if (!stream->may_be_on(call.device)) continue;
    if (stream->destroyed || (stream->key.stream == per_thread_stream && stream->key.thread != call.thread)) {
      if (stream->has_pending(state::Queued::kernel)) return std::nullopt;
    } else {
      busy.push_back({stream->context, stream->key.stream});
    }
  }
  return busy;
}

}  // namespace

Idleness wait_until_idle(Session& session, const Call& call, std::chrono::milliseconds patience,
                         FunctionRef<std::uint64_t()> progress) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds between_looks{10};
  const auto busy = session.query([&](const state::State& state) { return busy_streams(state, call); });
  if (!busy) return Idleness::busy;
  const probe::Driver& api = *probe::driver();
  Clock::time_point last_change = Clock::now();
  Clock::time_point last_look = last_change;
  std::uint64_t seen = 0;
  for (const BusyStream& each : *busy) {
    const probe::InContext in_context(api, each.context);
    for (CUresult status{}; (status = api.cuStreamQuery(as_pointer<CUstream>(each.stream))) != CUDA_SUCCESS;
         std::this_thread::yield()) {
      if (status != CUDA_ERROR_NOT_READY)
        return is_sticky(Status{static_cast<int>(status)}) ? Idleness::faulted : Idleness::busy;
      const Clock::time_point now = Clock::now();
      if (now - last_change >= patience) return Idleness::busy;
      if (now - last_look < between_looks) continue;
      last_look = now;
      if (const std::uint64_t made = progress(); std::exchange(seen, made) != made) last_change = now;
    }
  }
  return Idleness::idle;
}

}  // namespace cuaudit::record
