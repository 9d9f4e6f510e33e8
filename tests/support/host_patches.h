// The patches of a traced kernel, run on the host for one thread at a time. It proves nothing about a GPU.
#pragma once

#include "core/probe/trace/trace_memory.h"

namespace cuaudit::test {

class HostPatches {
 public:
  HostPatches(const Launch& launch, std::span<const state::TracedRegion> regions);

  // Makes the next accesses those of that thread, in a launch along x.
  void enter(unsigned block, unsigned thread) const;
  // `stored` is null for a read.
  void access(std::uint32_t instruction, trace::Step step, void* address, std::uint32_t size, const void* stored);

  [[nodiscard]] probe::RawTrace trace() const;

 private:
  Dim3 grid_, block_;
  std::vector<probe::Region> regions_;
  std::vector<probe::Use> uses_;
  std::vector<probe::Offence> offences_;
  std::vector<trace::Record> records_;
  probe::TraceControl control_;
};

}  // namespace cuaudit::test
