// One of the program's streams, as probes add work to it.
#pragma once

#include <functional>
#include <memory>

#include "core/probe/verify/gates.h"

namespace cuaudit::probe {

// Where a kernel of cuaudit's runs.
enum class Placement : std::uint8_t {
  in_stream,  // in the program's stream, where it has no deadline
  aside,      // on a side stream, while a gate holds the program's
  apart,      // on the scratch's own stream, while the program's has no work and the host waits with a deadline
  nowhere,    // an earlier one is still waiting for a multiprocessor
};

// `nothing_can_overtake`: the host is blocked in this call, and no other thread or stream can give the GPU work.
Placement placement_for(bool nothing_can_overtake, const Scratch& scratch);

inline Placement placement_apart(const Scratch& scratch) {
  return scratch.starved_probes == 0 ? Placement::apart : Placement::nowhere;
}

// Finds out by launching an empty kernel, for which it waits briefly.
bool multiprocessor_is_free(const Driver& api, const std::shared_ptr<Scratch>& scratch);

struct KernelLaunch {
  CUfunction function = nullptr;
  unsigned grid_x = 1, grid_y = 1, threads = 1;
  void* arguments = nullptr;  // one struct
  Signal* signal = nullptr;   // within it
  Bytes reads = 0;
};

struct ProbeStream {
  std::shared_ptr<Scratch> scratch;
  CUstream handle = nullptr;
  Placement placement = Placement::in_stream;
  unsigned operations = 0;  // that have been added to its queue
  bool follows_long_transfer = false;
  bool of_other_context = false;                   // than the scratch's
  std::vector<std::shared_ptr<Gate>> gates_apart;  // of the kernels that the host is to wait for

  // Returns whether the kernel was queued. Unless it is in the stream, `gate` is set, and may already be abandoned.
  bool launch(const Driver& api, const KernelLaunch& kernel, std::shared_ptr<Gate>& gate);

  // cuaudit's own thread starts `step` when the stream gets here. Null if it cannot.
  std::shared_ptr<Gate> queue_host_step(const Driver& api, std::function<bool()> step);
  // The stream goes no further until the gate is open.
  void hold_for(const Driver& api, Gate& gate);

  // A stream's write or wait right behind a transfer is held until the copy engine has done the other streams'
  // transfers too, so a pipeline's stages stop overlapping. Behind an upload of one word it is not. That upload needs
  // no multiprocessor, as a kernel or a copy within the device would.
  void leave_copy_engine(const Driver& api);
};

}  // namespace cuaudit::probe
