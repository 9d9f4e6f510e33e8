#include "core/probe/verify/probe_stream.h"

#include <utility>

#include "core/probe/probes.h"
#include "core/probe/summary/patterns.h"

namespace cuaudit::probe {
namespace {

bool launch_in(const Driver& api, CUstream stream, const KernelLaunch& kernel) {
  void* argument = kernel.arguments;
  return api.cuLaunchKernel(kernel.function, kernel.grid_x, kernel.grid_y, 1, kernel.threads, 1, 1, 0, stream,
                            &argument, nullptr) == CUDA_SUCCESS;
}

}  // namespace

Placement placement_for(bool nothing_can_overtake, const Scratch& scratch) {
  if (nothing_can_overtake) return Placement::in_stream;
  return scratch.starved_probes == 0 ? Placement::aside : Placement::nowhere;
}

bool multiprocessor_is_free(const Driver& api, const std::shared_ptr<Scratch>& scratch) {
  const std::lock_guard guard(scratch->ping_lock);
  std::shared_ptr<Gate> gate = scratch->latest_ping.lock();
  if (gate != nullptr && !gate->is_done()) return false;
  PoisonJob nothing{};
  ProbeStream stream{scratch, nullptr, Placement::apart};
  if (!stream.launch(api, {scratch->poison_kernel(), 1, 1, threads_per_block, &nothing, &nothing.signal}, gate))
    return false;
  for (const auto deadline = Gate::Clock::now() + std::chrono::microseconds(100); Gate::Clock::now() < deadline;) {
    if (gate->is_done()) return true;
  }
  scratch->latest_ping = gate;
  probes().gates.watch(std::move(gate));
  return false;
}

// Each operation is submitted after those that it waits for, since streams share the hardware's queues.
bool ProbeStream::launch(const Driver& api, const KernelLaunch& kernel, std::shared_ptr<Gate>& gate) {
  if (kernel.function == nullptr) return false;
  if (placement == Placement::in_stream) {
    *kernel.signal = {scratch->slots.device_start()};
    operations++;
    follows_long_transfer = false;
    return launch_in(api, handle, kernel);
  }
  GateThread& thread = probes().gates;
  if (placement == Placement::nowhere || !thread.is_available()) return false;
  std::shared_ptr<Gate> made = Gate::make(api, scratch);
  if (made == nullptr) return false;
  *kernel.signal = made->signal();
  made->kernel_reads = kernel.reads;
  if (placement == Placement::apart) {
    CUstream own = scratch->own_stream();
    if (own == nullptr || !launch_in(api, own, kernel)) return false;
    made->mark_queued();
    gates_apart.push_back(gate = std::move(made));
    return true;
  }
  const auto in_own_context = [&](const auto& calls) {
    const InContext in_context(api, scratch->home.context);
    return in_context && calls();
  };
  CUstream side = scratch->side_stream(handle, made);
  if (side == nullptr) return false;
  // A wait for the whole of another context would wait for its side stream too, whichever streams have work.
  made->stream_changes = of_other_context ? Gate::always_changed : thread.note_stream(handle);
  leave_copy_engine(api);
  operations++;
  if (!made->queue_arrival(api, handle) ||
      !in_own_context([&] { return made->queue_wait_for_arrival(api, side) && launch_in(api, side, kernel); }))
    return false;
  thread.watch(gate = std::move(made));
  hold_for(api, *gate);
  return true;
}

std::shared_ptr<Gate> ProbeStream::queue_host_step(const Driver& api, std::function<bool()> step) {
  GateThread& thread = probes().gates;
  std::shared_ptr<Gate> gate = thread.is_available() ? Gate::make(api, scratch) : nullptr;
  leave_copy_engine(api);
  if (gate == nullptr || !gate->queue_arrival(api, handle)) return nullptr;
  operations++;
  gate->host_step = std::move(step);
  thread.watch(gate);
  return gate;
}

void ProbeStream::hold_for(const Driver& api, Gate& gate) {
  operations++;
  if (!gate.queue_wait(api, handle)) gate.abandon();
}

void ProbeStream::leave_copy_engine(const Driver& api) {
  if (!std::exchange(follows_long_transfer, false) || scratch->spare_word() == 0) return;
  operations++;
  api.cuMemcpyAsync(scratch->spare_word(), scratch->slots.device_start(), sizeof(unsigned), handle);
}

}  // namespace cuaudit::probe
