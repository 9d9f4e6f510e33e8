// The launches that may not have ended: the suspects when a kernel faults or the program hangs.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "core/state/ring.h"
#include "core/state/streams.h"

namespace cuaudit::state {

struct QueuedLaunch {
  SiteId site = SiteId::none;
  KernelId kernel = KernelId::none;
  Epoch epoch;
  Epoch dependency;          // the latest work of another stream that it waits for
  std::uint64_t number = 0;  // among its kernel's launches
  std::uint32_t thread = 0;
  Dim3 grid, block;
  Bytes shared = 0;
  std::uint64_t first_argument = 0;
  std::uint16_t argument_count = 0;
  bool arguments_known = false;
  bool reads_pageable = false;
  bool graph = false;
  bool finished = false;
};

struct Suspect {
  QueuedLaunch launch;
  std::vector<Argument> arguments;
  std::optional<KernelAccess> fault;  // by its trace
};

// The unfinished launches at one moment.
struct Unfinished {
  std::vector<Suspect> started;   // those that may have started, in order of launch
  std::uint64_t not_started = 0;  // those that are certainly still queued
  bool forgotten = false;         // an unfinished one may be missing
};

class Launches {
 public:
  static constexpr std::size_t limit = 2048;
  static constexpr std::size_t argument_limit = 64;

  void add(QueuedLaunch launch, std::span<const Argument> arguments, const Streams& streams);
  void forget();

  [[nodiscard]] Unfinished unfinished(std::span<const Breadcrumb> breadcrumbs, const Streams& streams) const;

 private:
  Ring<QueuedLaunch, limit> launches_;
  Ring<Argument, 4 * limit> arguments_;
  std::unordered_map<StreamId, Tick> forgotten_;  // the latest launch of each stream for which there was no room
  Epoch last_forgotten_;                          // not in that table yet
};

}  // namespace cuaudit::state
