// The memory in which the patches leave what they see, for one launch at a time.
#pragma once

#include <span>

#include "core/probe/trace/layout.h"
#include "core/probe/verify/block_pool.h"
#include "core/state/trace_plan.h"

namespace cuaudit::probe {

inline constexpr std::uint32_t record_limit = 1U << 20U;

// What the patches left. Only the offences and the records outlast a fault.
struct RawTrace {
  const TraceControl* control = nullptr;  // null after a fault
  std::span<const Use> uses;
  std::span<const Region> regions;
  std::span<const Offence> offences;
  std::span<const trace::Record> records;
};

// All blocks of a small grid, and otherwise runs of neighbours that are spread over it.
BlockSample sample_of(Dim3 grid, Dim3 block);

Region region_of(const state::TracedRegion& region);

class TraceMemory {
 public:
  struct SharedMemory {
    std::uint32_t begin = 0, size = 0;
  };

  // All three need a stream of cuaudit's own. This one may only be called while no kernel runs, and returns the
  // address for the patches; 0 if there is no room.
  Address prepare(const Driver& api, CUstream stream, const Launch& launch,
                  std::span<const state::TracedRegion> regions, SharedMemory shared);
  // A word that changes while the kernel does new work. It makes the host wait for nothing, and so lags by one call.
  std::uint32_t progress(const Driver& api, CUstream stream);
  // Valid until the next launch is prepared.
  RawTrace collect(const Driver& api, CUstream stream, bool faulted);

 private:
  struct OnDevice {
    TraceControl control;
    std::array<Use, use_limit> uses;
    std::array<Region, region_limit> regions;
  };
  struct OnHost {
    OnDevice mirror;
    std::array<Offence, offence_limit> offences;
    std::array<trace::Record, record_limit> records;
    std::uint32_t progress;
  };

  [[nodiscard]] OnHost& host() const { return *reinterpret_cast<OnHost*>(block_.get()); }
  [[nodiscard]] CUdeviceptr mirrored(const void* part) const {
    return device_ + (address_of(part) - address_of(&host().mirror));
  }

  PinnedPool pool_{sizeof(OnHost), 1};
  Block block_;
  CUdeviceptr device_ = 0;
  std::size_t records_to_clear_ = 0;
};

}  // namespace cuaudit::probe
