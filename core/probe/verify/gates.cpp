#include "core/probe/verify/gates.h"

#include <sys/prctl.h>

#include <algorithm>
#include <utility>

#include "core/platform/own_thread.h"
#include "core/platform/workers.h"
#include "core/probe/probes.h"

namespace cuaudit::probe {
namespace {

using namespace std::chrono_literals;

// Ten times as long as the slowest kernel takes, which reads across the bus.
std::chrono::microseconds longest_reading(Bytes bytes) {
  constexpr Bytes bytes_per_microsecond = 1000;
  return 2ms + std::chrono::microseconds(bytes / bytes_per_microsecond);
}

constexpr auto longest_wait_for_multiprocessor = 100ms;
constexpr auto longest_wait_for_arrival = 1s;

// A block that has just heard that its gate is not abandoned can go on for this long.
std::chrono::nanoseconds time_to_stop(Bytes bytes) {
  return std::chrono::nanoseconds(gate_answer_nanoseconds) + longest_reading(bytes);
}

}  // namespace

std::shared_ptr<Gate> Gate::make(const Driver& api, const std::shared_ptr<Scratch>& scratch) {
  Block slot = scratch->slots.take(api);
  return slot == nullptr ? nullptr : std::make_shared<Gate>(scratch, std::move(slot));
}

Gate::Gate(std::shared_ptr<Scratch> scratch, Block slot)
    : scratch_(std::move(scratch)), slot_(std::move(slot)), value_(this->slot().gate + 1) {
  this->slot().done = this->slot().abandoned = 0;
  this->slot().arrived = value_ - 1;
}

// A slot that the GPU may yet write is never handed out again.
Gate::~Gate() {
  if (counted_as_starved_) scratch_->starved_probes--;
  if (arrival_timed_out_ || (queued_ && !is_done())) static_cast<void>(slot_.release());
}

CUdeviceptr Gate::device_address(const std::uint32_t& word) const {
  return scratch_->slots.device_address(reinterpret_cast<const std::byte*>(&word));
}

bool Gate::queue_arrival(const Driver& api, CUstream stream) {
  return queued_ = api.cuStreamWriteValue32(stream, device_address(slot().arrived), value_, 0) == CUDA_SUCCESS;
}

bool Gate::queue_wait_for_arrival(const Driver& api, CUstream stream) const {
  return api.cuStreamWaitValue32(stream, device_address(slot().arrived), value_, CU_STREAM_WAIT_VALUE_GEQ) ==
         CUDA_SUCCESS;
}

bool Gate::queue_wait(const Driver& api, CUstream stream) const {
  return api.cuStreamWaitValue32(stream, device_address(slot().gate), value_, CU_STREAM_WAIT_VALUE_GEQ) == CUDA_SUCCESS;
}

Signal Gate::signal() const { return {scratch_->slots.device_start(), scratch_->slots.index_of(slot_), value_}; }

bool Gate::advance(Clock::time_point now) {
  if (is_done()) {
    if (std::exchange(counted_as_starved_, false)) scratch_->starved_probes--;
    return false;
  }
  if (!has_arrived()) return true;
  if (host_step) {
    try {
      if (!is_abandoned() && !host_step()) return true;
    } catch (const std::bad_alloc&) {
      abandon();
    }
    host_step = nullptr;
    open();
    __atomic_store_n(&slot().done, 1, __ATOMIC_RELEASE);
    return false;
  }
  if (!deadline_) deadline_ = now + longest_wait_for_multiprocessor + longest_reading(kernel_reads);
  if (now < *deadline_) return true;
  if (counted_as_starved_) {
    open();
  } else {
    // Blocks that see this read nothing. The others get the time to finish.
    abandon_starved();
    deadline_ = now + time_to_stop(kernel_reads);
  }
  return true;
}

void Gate::abandon_starved() {
  abandon();
  counted_as_starved_ = true;
  scratch_->starved_probes++;
}

// Streams share hardware queues, so the side stream's wait can hold up work that was queued later in another stream,
// and that the kernel ahead of the gate is waiting for.
void Gate::time_out_arrival(Clock::time_point made_before, std::uint64_t stream_changes_now) {
  if (stream_changes.value_or(stream_changes_now) == stream_changes_now || made_ > made_before || has_arrived()) return;
  abandon();
  arrival_timed_out_ = scratch_->side_stream_timed_out = true;
  __atomic_store_n(&slot().arrived, value_, __ATOMIC_SEQ_CST);
}

void await_or_abandon(std::span<const std::shared_ptr<Gate>> gates) {
  const auto end_within = [&](std::chrono::nanoseconds time) {
    for (const auto deadline = Gate::Clock::now() + time; !std::ranges::all_of(gates, &Gate::is_done);
         std::this_thread::yield()) {
      if (Gate::Clock::now() > deadline) return false;
    }
    return true;
  };
  Bytes bytes = 0;
  for (const auto& gate : gates) bytes += gate->kernel_reads;
  if (end_within(longest_wait_for_multiprocessor + longest_reading(bytes))) return;
  for (const auto& gate : gates) {
    if (gate->is_done()) continue;
    gate->abandon_starved();
    probes().gates.watch(gate);
  }
  end_within(time_to_stop(bytes));
}

bool GateThread::is_available() {
  std::call_once(started_, [this] {
    std::thread thread = platform::start_own_thread("cuaudit-gates", [this] { run(); });
    available_ = thread.joinable();
    if (available_) thread.detach();
  });
  return available_;
}

void GateThread::watch(std::shared_ptr<Gate> gate) {
  std::unique_lock guard(lock_);
  const bool urgent = asleep_.exchange(false) || gate->host_step;
  added_.push_back(std::move(gate));
  guard.unlock();
  if (urgent) wake_.notify_one();
}

std::uint64_t GateThread::note_stream(CUstream stream) {
  const std::size_t key = handle_of(stream) == per_thread_stream
                              ? std::hash<std::thread::id>()(std::this_thread::get_id())
                              : raw(handle_of(stream));
  if (latest_stream_.load(std::memory_order_relaxed) == key) return stream_changes_;
  latest_stream_ = key;
  return ++stream_changes_;
}

void GateThread::advance_all() {
  {
    const std::lock_guard guard(lock_);
    std::ranges::move(added_, std::back_inserter(watched_));
    added_.clear();
  }
  const Gate::Clock::time_point now = Gate::Clock::now();
  if (std::erase_if(watched_, [&](const auto& gate) { return !gate->advance(now); }) != 0) last_progress_ = now;
  if (now - last_progress_ < longest_wait_for_arrival) return;
  for (const auto& gate : watched_) gate->time_out_arrival(now - longest_wait_for_arrival, stream_changes_);
}

void GateThread::run() {
  prctl(PR_SET_TIMERSLACK, 1000);
  // On a single processor a yield gives a whole time slice to the program, which spins while it waits for its stream.
  const bool may_spin = platform::usable_processors() > 1;
  constexpr auto longest_spin = 500us;
  const auto has_step = [](const auto& gate) { return gate->host_step != nullptr; };
  Gate::Clock::time_point last_step;
  Gate::Clock::time_point last_gate = Gate::Clock::now();
  for (;;) {
    std::unique_lock advancing(advancing_);
    const auto is_in_step = [&](const auto& gate) { return has_step(gate) && gate->has_arrived(); };
    const Gate::Clock::time_point now = Gate::Clock::now();
    const bool in_step = std::ranges::any_of(watched_, is_in_step);
    if (in_step) last_step = now;
    advance_all();
    if (!watched_.empty()) last_gate = now;
    const bool steps_to_come = std::ranges::any_of(watched_, has_step);
    advancing.unlock();
    // One step is mostly followed by another sooner than a sleeping thread wakes.
    if (in_step || (may_spin && steps_to_come && now - last_step < longest_spin)) {
      if (may_spin) std::this_thread::yield();
      continue;
    }

    std::unique_lock guard(lock_);
    if (!added_.empty()) continue;
    asleep_ = now - last_gate > 500ms;
    wake_.wait_for(guard, asleep_ ? 1h : steps_to_come ? 20us : 500us);
    asleep_ = false;
  }
}

void GateThread::cancel_where(FunctionRef<bool(const Gate&)> chosen) {
  const std::lock_guard advancing(advancing_);
  advance_all();
  for (const auto& gate : watched_) {
    if (chosen(*gate)) gate->abandon();
  }
  platform::finish_jobs();
}

void GateThread::cancel(const Reset& reset) {
  const auto ends = [&](const Gate& gate) {
    return reset.ends(gate.scratch().home.context, gate.scratch().home.device);
  };
  cancel_where(FunctionRef<bool(const Gate&)>(ends));
}

void GateThread::forget(const Reset& reset) {
  const std::lock_guard advancing(advancing_);
  std::erase_if(watched_, [&](const auto& gate) {
    return reset.ends(gate->scratch().home.context, gate->scratch().home.device);
  });
}

void GateThread::cancel_host_steps() {
  const auto has_step = [](const Gate& gate) { return gate.host_step != nullptr; };
  cancel_where(FunctionRef<bool(const Gate&)>(has_step));
}

}  // namespace cuaudit::probe
