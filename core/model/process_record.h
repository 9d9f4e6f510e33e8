// Everything that one audited process leaves behind. Plain structs here are stored in journals byte for byte.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/model/finding.h"
#include "core/model/history.h"
#include "core/model/site.h"
#include "core/model/unchecked.h"

namespace cuaudit {

// Device memory in use. Sample i is the peak during ticks [i * stride, (i + 1) * stride).
struct MemoryCurve {
  static constexpr std::size_t sample_limit = 128;

  Tick stride = 1;
  std::uint64_t sample_count = 0;
  std::array<Bytes, sample_limit> samples{};
};

struct Totals {
  std::uint64_t calls = 0;
  std::uint64_t launches = 0;  // kernels and graphs, whether they ran or not
  std::uint64_t refused_launches = 0;
  std::uint64_t allocations = 0;
  Bytes peak_device_bytes = 0;
  std::uint64_t captured_launches = 0;     // these only added a node to a graph
  std::uint64_t launches_after_fault = 0;  // queued behind a kernel that faulted
  std::uint64_t undecided_launches = 0;    // may or may not have started before a fault
  std::uint64_t traced_launches = 0, traced_kernels = 0;
  std::uint64_t untyped_buffers = 0;  // that --deep could not search for NaNs when they were downloaded

  [[nodiscard]] std::uint64_t launches_run() const {
    const std::uint64_t others =
        plus(plus(refused_launches, captured_launches), plus(launches_after_fault, undecided_launches));
    return launches - std::min(launches, others);
  }
};

// The launches that were running when the process was last found to make no progress.
struct RunningLaunches {
  struct Launch {
    SiteId site = SiteId::none;
    KernelId kernel = KernelId::none;  // none for a graph
    std::uint64_t number = 0;          // among that kernel's launches, from 1
  };

  std::uint32_t count = 0;    // may be more than are listed
  std::uint32_t certain = 0;  // 1 if breadcrumbs showed it; otherwise these had only not been waited for
  std::uint64_t queued = 0;   // launches behind these
  std::array<Launch, 4> first{};
};

struct KernelLaunches {
  KernelId kernel = KernelId::none;
  std::uint64_t count = 0;
};

// A --kernel pattern or one --inject spec, which must choose something in some process of the run.
struct Selector {
  std::string option;  // as in "--kernel step*"
  bool matched = false;
};

// What a process is and runs on. Unknown text is empty.
struct ProcessInfo {
  std::string host;
  int pid = 0;
  int rank = -1;  // from MPI, Slurm or torchrun; -1 if none
  std::string program;
  std::string gpu;                   // "NVIDIA H100"
  std::string runtime;               // "13.0 (static)"
  std::vector<std::string> notices;  // sentences on what makes the report less exact, but hides no fault
  std::vector<std::string> command;  // the program, and with --command-lines its arguments
  bool hides_arguments = false;
  std::vector<Selector> selectors;

  void hide_arguments() {
    hides_arguments |= command.size() > 1;
    if (hides_arguments) command = {program};
  }
};

// A call that was in progress when the process ended.
struct OpenCall {
  std::string api;
  SiteId site = SiteId::none;
};

// How a program ended.
struct Ending {
  int status = 0;  // if no signal killed it
  int signal = 0;

  [[nodiscard]] bool failed() const { return status != 0 || signal != 0; }
};

struct ProcessRecord {
  ProcessInfo process;
  bool exited = false;  // through exit, _exit or a return from main; otherwise killed, crashed or still running
  bool cut = false;     // the file ended early or ran out of room: whole entries are here, and later ones are lost
  bool still_running = false;
  int exit_status = 0;
  Totals totals;
  MemoryCurve memory;
  std::vector<Finding> findings;             // by id, withdrawn ones included
  FindingId last_failure = FindingId::none;  // of the latest call that failed
  std::vector<std::string> kernels;          // names; the nth has the id n
  RunningLaunches running;
  std::map<KernelId, std::uint64_t> launches;
  std::vector<CopyStats> copies;
  std::map<std::uint32_t, CopyValues> values;  // by index
  std::map<BufferId, BufferHistory> buffers;
  std::vector<OpenCall> open_calls;
  std::vector<Unchecked> unchecked;
  std::vector<Module> modules;
  std::map<SiteId, Stack> stacks;  // from a journal
  std::map<SiteId, Site> sites;    // filled by the reporter from `stacks`, or read from a log

  // A program that succeeds may leave kernels behind, and they say nothing about it.
  [[nodiscard]] bool left_launches_unfinished() const { return running.count != 0 && (!exited || exit_status != 0); }
  [[nodiscard]] bool was_killed() const { return !exited && !still_running && !cut; }
};

// Where the audit puts its results as they change. Each `put` replaces the earlier value with the same id.
class RecordSink {
 public:
  RecordSink() = default;
  RecordSink(const RecordSink&) = delete;
  RecordSink& operator=(const RecordSink&) = delete;
  virtual ~RecordSink() = default;

  virtual void put(const Finding& finding) = 0;
  virtual void put_count(FindingId finding, std::uint64_t count) = 0;
  virtual void put_last_failure(FindingId finding) = 0;
  virtual void add_kernel(std::string_view name) = 0;
  virtual void put(const RunningLaunches& running) = 0;
  virtual void put(const KernelLaunches& launches) = 0;
  virtual void put(const CopyStats& stats) = 0;
  virtual void put(const CopyValues& values) = 0;
  virtual void put(const BufferHistory& history) = 0;
  virtual void put(const MemoryCurve& curve) = 0;
  virtual void put(const Totals& totals) = 0;
  virtual void add(const Unchecked& unchecked) = 0;
  virtual void withdraw(const Unchecked& unchecked) = 0;
};

}  // namespace cuaudit
