// What the audit is fed, and what a call log holds: calls, and the evidence that arrives after them.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/model/apis.h"
#include "core/model/host_fault.h"
#include "core/model/kernel_trace.h"
#include "core/model/operation.h"
#include "core/model/summary.h"
#include "core/model/unchecked.h"

namespace cuaudit {

inline constexpr Handle legacy_stream{1};
inline constexpr Handle per_thread_stream{2};

// A call that has returned.
struct Call {
  Api api{};
  Tick entered = 0;
  std::uint32_t thread = 0;
  SiteId site = SiteId::none;
  Handle context{};
  int device = -1;
  Handle stream = legacy_stream;
  Status status = Status::success;
  std::string reason;  // for a failure, in the driver's or the loader's words
  bool injected = false;
  Operation operation;
  // Of a failed call: the `result` of each failed allocation whose variable has since been changed or gone out of
  // scope.
  std::vector<Address> dead_results;
  std::vector<ScanRequest> scans;
  bool log_only = false;  // it changed nothing that the audit follows, and is not counted

  // Sets every member as `Call{next}` has it, in a fraction of the time that the assignment takes.
  void reuse_for(Api next) {
    api = next;
    entered = thread = 0;
    site = SiteId::none;
    context = {};
    device = -1;
    stream = legacy_stream;
    status = Status::success;
    reason.clear();
    injected = log_only = false;
    operation = Other{};
    dead_results.clear();
    scans.clear();
  }

  [[nodiscard]] bool succeeded() const { return status == Status::success; }
  [[nodiscard]] bool is_async() const { return info(api).has(trait::async); }
  // The site, whatever its label.
  [[nodiscard]] SiteId call_path() const {
    const auto* launch = std::get_if<Launch>(&operation);
    return launch != nullptr && launch->call_path != SiteId::none ? launch->call_path : site;
  }
  // Whether another event was recorded between its entry and its return at `now`.
  [[nodiscard]] bool overlapped(Tick now) const { return entered + 1 != now; }
};

// A copy that is about to run past a heap block, and so may never return.
struct Overrun {
  Call call;
  SiteId allocated = SiteId::none;  // where the block was, if that is known
};

// The digests of one copy.
struct Completion {
  CopyId copy_id{};
  std::optional<Verdict> skip_reason;  // why there are no digests
  std::optional<Digest> source, before, after;
  bool source_at_call = false;         // a pinned source was hashed at the call, and not in stream order
  std::optional<Digest> source_later;  // taken again, after a mismatch
  std::optional<Range> first_bad;      // the offsets within which the first difference lies
  std::vector<std::uint8_t> sample;    // --values
  Bytes unmoved = 0;  // in the eighths of the destination that differ from the source and are as they were before

  [[nodiscard]] bool source_changed() const { return source_later && source_later != source; }
};

// What the audit can count on in this process. Sent again when it changes.
struct Conditions {
  bool sees_driver = false;  // CUPTI is attached, so libraries' calls and kernel arguments are seen
  bool deep = false;
  bool forked = false;           // after CUDA had started
  bool launch_blocking = false;  // CUDA_LAUNCH_BLOCKING is set, so a launch returns when its kernel has ended
  bool comparable = false;       // summaries have statistics, and their hashes do not depend on addresses
  bool sees_host_reads = false;  // every early read is an event
  bool traces = false;           // the Sanitizer API is attached
  bool summarises_all = false;   // no summary is left out to save time
  Element assumed_type{};        // of buffers whose type is unknown
};

// A stripped program with a static runtime tries to load the driver. If that fails, none of its calls can be seen.
struct DriverAttempt {
  SiteId site = SiteId::none;
  std::string failure;  // the loader's; empty if the driver loaded
};

// How far one thread's launches in one stream have run. A launch is named by its tick.
struct Breadcrumb {
  Tick finished = 0;  // the latest launch whose breadcrumb has arrived
  Tick next = 0;      // the earliest whose breadcrumb has not; 0 if all have

  bool operator==(const Breadcrumb&) const = default;
};

// The breadcrumbs, as they were read at one moment.
struct Progress {
  enum class Occasion : std::uint8_t { fault, stalled, resumed };

  Occasion occasion{};
  std::vector<Breadcrumb> breadcrumbs;
  bool launch_in_progress = false;  // another thread is inside a launch, which is not recorded yet
  std::uint64_t milliseconds = 0;  // of a long stall: for so long no launch was made or seen to end, and one still runs
};
template <>
inline constexpr auto names_of<Progress::Occasion> = spelled("fault", "stalled", "resumed");

// The host read an element of pinned or managed memory, and work that was still queued then changed it. Only logs of
// version 2 have this event.
struct EarlyRead {
  SiteId site = SiteId::none;
  Address address{};
  Element element = Element::unknown;
  std::uint64_t read = 0, written = 0;
  SiteId queued = SiteId::none;
  std::string_view kernel;  // interned; empty for a download
};

// The kernel that was to poison a new buffer and write its redzones did not run in time.
struct PoisonLost {
  Address buffer{};
};

// The process is about to die of a fault in host code.
struct Crash {
  SiteId site = SiteId::none;
  HostFault fault;
};

// What the program has said of its memory, through Kokkos or NVTX.
struct Annotation {
  enum class Says : std::uint8_t {
    name,     // of the region or buffer that begins there
    view,     // the buffer that begins there is a header, and then a Kokkos View of that size
    region,   // that part of a buffer is an allocation of its own
    resize,   // the region that begins there now has that size
    release,  // the region that begins there has been freed
    reset,    // the buffer there has no regions any more; at address 0, no buffer has
  };

  Says says{};
  Range range;
  SiteId site = SiteId::none;  // for a name or a View, that of the allocation with its label
};
template <>
inline constexpr auto names_of<Annotation::Says> = spelled("name", "view", "region", "resize", "release", "reset");

using Event = std::variant<Call, Overrun, Completion, Conditions, DriverAttempt, Progress, ScanResults, EarlyRead,
                           Unchecked, PoisonLost, Crash, KernelTrace, Annotation>;

}  // namespace cuaudit
