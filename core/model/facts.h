// What each kind of finding establishes, as typed fields. The reporter words them.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/model/history.h"
#include "core/model/host_fault.h"
#include "core/model/kernel_trace.h"
#include "core/model/operation.h"
#include "core/model/rules.h"
#include "core/model/status.h"

namespace cuaudit::facts {

// Parts that several kinds share.

enum class TransferKind : std::uint8_t { upload, download, copy, fill };
enum class Role : std::uint8_t { destination, source };

constexpr TransferKind kind_of(Direction direction) {
  if (direction == Direction::upload) return TransferKind::upload;
  return direction == Direction::download ? TransferKind::download : TransferKind::copy;
}

// The rule of a copy or fill that failed as a consequence of an earlier failure.
constexpr Rule rule_for_failed(TransferKind transfer) {
  return transfer == TransferKind::fill ? Rule::unchecked_error : Rule::noop_copy;
}

struct BufferOffset {
  SiteId allocated = SiteId::none;
  Bytes size = 0;
  Bytes offset = 0;
  bool freed = false;
};

struct PassedArgument {
  Argument argument;
  std::optional<BufferOffset> buffer;  // that it points into
};

struct LaunchCall {
  Dim3 grid, block;
  Bytes shared = 0;
  std::optional<std::vector<PassedArgument>> arguments;
};

struct Digests {
  std::optional<Digest> source, before, after;
};

// What else could explain a copy whose ends differ.
enum class Race : std::uint8_t { none, possible, likely };

struct Free {
  SiteId site = SiteId::none;
  bool by_reset = false;
};

// Calls that failed.

enum class Outage : std::uint8_t {
  no_driver,
  old_driver,
  stub_library,
  no_device,
  devices_busy,
  driver_not_ready,
  forked,
  not_initialized,
  failed_to_start,
  shut_down,
};

struct CudaUnavailable {
  static constexpr std::string_view kind = "cuda-unavailable";
  Outage outage{};
  bool first = false;  // of the failures that this outage caused
  bool launch = false;
};

struct DriverNotStarted {
  static constexpr std::string_view kind = "driver-not-started";
  std::string loader_error;  // empty if the driver loaded
};

struct CallFailed {
  static constexpr std::string_view kind = "call-failed";
};

// The live device buffers of one call path.
struct Holder {
  SiteId site = SiteId::none;
  std::uint64_t buffers = 0;
  Bytes bytes = 0;
};

struct AllocationFailed {
  static constexpr std::string_view kind = "allocation-failed";
  Bytes bytes = 0;
  Bytes held = 0;               // by the process on that GPU, if that may be why
  std::vector<Holder> holders;  // the largest of it
};

struct StaleError {
  static constexpr std::string_view kind = "stale-error";
  std::string api;
  Status status{};
  std::string reader;  // an API
  SiteId read_at = SiteId::none;
  SiteId worked_at = SiteId::none;  // the latest launch, copy or fill in between
};

struct HostCrash {
  static constexpr std::string_view kind = "host-crash";
  HostFault fault;
  std::optional<BufferOffset> buffer;  // that the address lies in
  Memory memory{};
  Free free;
};

struct TransferFailed {
  static constexpr std::string_view kind = "transfer-failed";
  TransferKind transfer{};
  Bytes bytes = 0;
};

struct LaunchRefused {
  static constexpr std::string_view kind = "launch-refused";
  LaunchCall launch;
  LaunchLimits limits;
};

struct InvalidFree {
  static constexpr std::string_view kind = "invalid-free";
  enum class Problem : std::uint8_t { interior, wrong_call, already_freed, host_memory, unknown_pointer };
  Problem problem{};
  Bytes offset = 0;
  Memory memory{};
  AllocationKind allocation{};
  Free first_free;
};

// Pointers and sizes.

struct WrongPointer {
  static constexpr std::string_view kind = "wrong-pointer";
  enum class Problem : std::uint8_t {
    swapped,
    address_of_pointer,
    null,
    not_a_symbol,
    host_for_device,
    device_for_host,
    unmapped,
  };
  Problem problem{};
  TransferKind transfer{};
  Role role{};
  Address address{};
  Bytes bytes = 0;
};

struct WrongDirection {
  static constexpr std::string_view kind = "wrong-direction";
  TransferKind transfer{};
};

struct Overrun {
  static constexpr std::string_view kind = "overrun";
  TransferKind transfer{};
  Role role{};
  Memory memory{};
  bool symbol = false;
  Bytes offset = 0;
  Bytes span = 0;
  Bytes block = 0;
  SiteId allocated = SiteId::none;  // of a heap block
};

struct PitchMismatch {
  static constexpr std::string_view kind = "pitch-mismatch";
  TransferKind transfer{};
  Role role{};
  Bytes used = 0;
  Bytes pitch = 0;
  Bytes row_bytes = 0;
  SiteId allocated = SiteId::none;
};

struct ShortCopy {
  static constexpr std::string_view kind = "short-copy";
  TransferKind transfer{};
  Bytes moved = 0;
  Bytes block = 0;
  Bytes count = 0;
  Bytes element_size = 0;  // 0 if the count is the size of a pointer
};

struct ShortFill {
  static constexpr std::string_view kind = "short-fill";
  Bytes count = 0;
  Bytes element_size = 0;
  SiteId launched = SiteId::none;
};

struct EmptyDownload {
  static constexpr std::string_view kind = "empty-download";
  SiteId written_at = SiteId::none;
};

struct IntegerAsFloat {
  static constexpr std::string_view kind = "integer-as-float";
  Argument argument;
  std::int64_t integer = 0;
};

struct FloatAsDouble {
  static constexpr std::string_view kind = "float-as-double";
  Argument argument;
};

struct MemsetValue {
  static constexpr std::string_view kind = "memset-value";
  std::string api;
  std::int64_t value = 0;
};

struct FreedEndpoint {
  static constexpr std::string_view kind = "freed-endpoint";
  TransferKind transfer{};
  Role role{};
  Free free;
};

struct FreedArgument {
  static constexpr std::string_view kind = "freed-argument";
  Argument argument;
  Free free;
};

// A traced kernel reaches it through a pointer that is no argument of its own.
struct FreedAccess {
  static constexpr std::string_view kind = "freed-access";
  LaunchCall launch;
  KernelAccess access;
  Free free;
};

struct FreedInGraph {
  static constexpr std::string_view kind = "freed-in-graph";
  Free free;
};

struct Leak {
  static constexpr std::string_view kind = "leak";
  Memory memory{};
};

struct GrowingLeak {
  static constexpr std::string_view kind = "growing-leak";
  Holder holder;
  std::uint64_t abandoned = 0;  // of its buffers: nothing used them once the same call had allocated the next
  SiteId failed_allocation = SiteId::none;
  Bytes held = 0;  // by the whole process, when that failed
};

// Kernels.

struct Suspect {
  SiteId site = SiteId::none;
  std::string kernel;  // empty if unknown
  std::string symbol;
  std::uint64_t number = 0;       // among that kernel's launches, from 1; 0 if unknown
  std::uint64_t last_number = 0;  // where several from this site are suspected
  bool graph = false;
};

struct KernelFault {
  static constexpr std::string_view kind = "kernel-fault";
  Status status{};
  std::vector<Suspect> suspects;  // the finding is placed at the first
  std::uint64_t suspect_count = 0;
  bool unseen_work = false;  // work that was not seen, or is no longer remembered, may have faulted instead
  LaunchCall launch;         // of the first suspect
  std::string reported_by;   // an API; empty if the launch itself showed the fault
  SiteId reported_at = SiteId::none;
  std::optional<KernelAccess> access;  // if the launch was traced: the last that could have caused the fault
  std::optional<BufferOffset> buffer;  // that it lies in

  [[nodiscard]] bool certain() const { return suspect_count == 1 && !unseen_work; }
};

struct KernelHang {
  static constexpr std::string_view kind = "kernel-hang";
  std::vector<Suspect> suspects;  // the finding is placed at the first
  std::uint64_t suspect_count = 0;
  LaunchCall launch;  // of the first suspect
  std::uint64_t milliseconds = 0;
};

struct HostPointer {
  static constexpr std::string_view kind = "host-pointer";
  Argument argument;
  LaunchCall launch;
};

struct WrongDevice {
  static constexpr std::string_view kind = "wrong-device";
  Argument argument;
  int device = 0;
  int buffer_device = 0;
  SiteId allocated = SiteId::none;
};

struct ShallowCopy {
  static constexpr std::string_view kind = "shallow-copy";
  Bytes offset = 0;
};

struct NoopKernel {
  static constexpr std::string_view kind = "noop-kernel";
  LaunchCall launch;
  SiteId used = SiteId::none;  // where its output is
};

// What kernels wrote.

struct NumberedLaunch {
  SiteId site = SiteId::none;
  std::string kernel;
  std::uint64_t number = 0;  // among that kernel's launches, from 1
  bool graph = false;
  LaunchCall call;
};

enum class Part : std::uint8_t { written, partly_written, unwritten, nan };

// Some elements of a buffer, or bytes if their type is unknown. They need not be adjacent.
struct Elements {
  SiteId allocated = SiteId::none;
  Bytes buffer_size = 0;
  Element element{};
  std::int64_t offset = 0;            // of the first, in bytes; it may lie outside the buffer
  std::uint64_t count = 0;            // 0 if only the start of the bytes that hold them is known
  std::optional<std::uint64_t> bits;  // of the first
  std::vector<Part> parts;            // the whole buffer, in equal parts
  bool in_pool = false;               // the offset counts from the launch's pointer, and the size is not known
};

struct KernelOverrun {
  static constexpr std::string_view kind = "kernel-overrun";
  NumberedLaunch launch;
  Elements written;
  SiteId neighbour = SiteId::none;  // the allocation of the buffer that they lie in
  bool earlier = false;             // they were written before this launch
  bool work_beside = false;
  std::optional<KernelAccess> access;    // if the launch was traced; it may then be a read, or in shared memory
  std::int64_t offset = 0;               // of that access in the buffer
  std::optional<NumberedLaunch> unread;  // an earlier launch that was not summarised, and may have done it instead
};

struct RedzoneInOutput {
  static constexpr std::string_view kind = "guard-in-output";
  NumberedLaunch launch;
  Elements output;
};

struct UninitializedInput {
  static constexpr std::string_view kind = "uninitialized-input";
  NumberedLaunch launch;
  Elements output;
  std::optional<Elements> input;  // if it is not the output itself
  SiteId downloaded = SiteId::none;
  bool unchanged = false;              // as atomic sums of doubles leave a NaN
  std::optional<KernelAccess> access;  // if the launch was traced; `input` is then what the instruction read
};

struct KernelRace {
  static constexpr std::string_view kind = "kernel-race";
  struct Pair {
    RacingPair accesses;
    std::optional<Elements> where;  // if it is in a buffer
  };
  NumberedLaunch launch;
  std::vector<Pair> pairs;
};

struct PartialWrite {
  static constexpr std::string_view kind = "partial-write";
  NumberedLaunch launch;
  Elements unwritten;
  bool short_grid = false;
  SiteId used = SiteId::none;
};

struct NotANumber {
  static constexpr std::string_view kind = "not-a-number";
  NumberedLaunch launch;
  Elements first;
  std::optional<NumberedLaunch> made_nan;  // if the first were infinities
  SiteId downloaded = SiteId::none;        // none for managed memory
  std::uint64_t count = 0;                 // of the NaNs that reached the host
  bool work_beside = false;
  bool nans_nearby = false;              // an input could not be judged, and may have held them
  std::optional<NumberedLaunch> unread;  // an earlier launch that was not summarised, and may have made them instead
  bool traced = false;
};

struct EarlyRead {
  static constexpr std::string_view kind = "early-read";
  Elements read;
  std::uint64_t written = 0;
  SiteId queued = SiteId::none;
};

struct UnawaitedOutput {
  static constexpr std::string_view kind = "unawaited-output";
  Argument argument;
  Memory memory{};
};

// Without --deep, these three are hints.

struct NansInDownload {
  static constexpr std::string_view kind = "nans-in-download";
  std::uint64_t count = 0;
  std::uint64_t first = 0;
  SiteId launched = SiteId::none;
};

struct ZerosInDownload {
  static constexpr std::string_view kind = "zeros-in-download";
  SiteId launched = SiteId::none;
};

struct UnwrittenInput {
  static constexpr std::string_view kind = "unwritten-input";
  Argument argument;
};

// Contents.

struct CopyHadNoEffect {
  static constexpr std::string_view kind = "copy-had-no-effect";
  TransferKind transfer{};
  Bytes bytes = 0;
  Digests digests;
  Race race{};
};

struct CopyCorrupted {
  static constexpr std::string_view kind = "copy-corrupted";
  TransferKind transfer{};
  Bytes bytes = 0;
  Digests digests;
  Race race{};
  std::optional<Range> first_bad;
};

struct RedundantCopy {
  static constexpr std::string_view kind = "redundant-copy";
  TransferKind transfer{};
  Bytes bytes = 0;
};

struct StaleResult {
  static constexpr std::string_view kind = "stale-result";
  Action written_as{};
  SiteId written_at = SiteId::none;
};

struct LostResult {
  static constexpr std::string_view kind = "lost-result";
  std::string kernel;
  SiteId launched = SiteId::none;
};

struct NeverFetched {
  static constexpr std::string_view kind = "never-fetched";
  SiteId allocated = SiteId::none;
};

struct UnwrittenDownload {
  static constexpr std::string_view kind = "unwritten-download";
  Bytes offset = 0;
  Bytes bytes = 0;
  bool whole = false;
  bool given_to_kernel = false;
};

struct UnwrittenArgument {
  static constexpr std::string_view kind = "unwritten-argument";
};

// Order.

struct SourceChanged {
  static constexpr std::string_view kind = "source-changed";
  TransferKind transfer{};
  Digests digests;
};

struct SourceReleased {
  static constexpr std::string_view kind = "source-released";
  TransferKind transfer{};
  std::string api;
  SiteId released = SiteId::none;
};

struct UnsyncedCopy {
  static constexpr std::string_view kind = "unsynced-copy";
  Bytes bytes = 0;
};

struct PageableAsync {
  static constexpr std::string_view kind = "pageable-async";
  TransferKind transfer{};
};

enum class Accessor : std::uint8_t { copy, fill, kernel, allocation, free };

struct RacingAccess {
  Accessor by{};
  bool writes = false;
  std::string kernel;
  bool traced = false;  // so a kernel is known to write
};

struct StreamRace {
  static constexpr std::string_view kind = "stream-race";
  RacingAccess later, earlier;
  SiteId earlier_site = SiteId::none;
};

// The copy's side of a StreamRace that was raised at a launch.
struct CopyOverlapsKernel {
  static constexpr std::string_view kind = "copy-overlaps-kernel";
  SiteId launched = SiteId::none;
};

// A blocking upload from pageable memory returns once the data is staged.
struct UnfinishedUpload {
  static constexpr std::string_view kind = "unfinished-upload";
  SiteId earlier_site = SiteId::none;
};

// Graphs.

struct FreedHostBlock {
  static constexpr std::string_view kind = "freed-host-block";
  Role role{};
  SiteId launched = SiteId::none;
};

struct UncapturedLaunch {
  static constexpr std::string_view kind = "uncaptured-launch";
  SiteId launched = SiteId::none;  // the graph
};

// It is launched after its update failed.
struct StaleGraph {
  static constexpr std::string_view kind = "stale-graph";
};

// Version 1 of the journal stored findings as sentences.

struct Sentence {
  std::string text;
  SiteId site = SiteId::none;
};

struct Worded {
  static constexpr std::string_view kind = "worded";
  std::string message;
  std::vector<Sentence> details;
  std::string help;
};

// The `kind` of each is stored in journals and is part of fingerprints, so it never changes.
using Facts = std::variant<CallFailed,
#define KIND(Facts) Facts,
#include "core/model/rules.def"
                           Worded>;

}  // namespace cuaudit::facts

namespace cuaudit {

template <>
inline constexpr auto names_of<facts::TransferKind> = spelled("upload", "download", "copy", "fill");
template <>
inline constexpr auto names_of<facts::Role> = spelled("destination", "source");
template <>
inline constexpr auto names_of<facts::Part> = spelled("written", "partly-written", "unwritten", "nan");
template <>
inline constexpr auto names_of<facts::Race> = spelled("none", "possible", "likely");
template <>
inline constexpr auto names_of<facts::Accessor> = spelled("copy", "fill", "kernel", "allocation", "free");
template <>
inline constexpr auto names_of<facts::Outage> = spelled("no-driver", "old-driver", "stub-library", "no-device",
                                                        "devices-busy", "driver-not-ready", "forked", "not-initialized",
                                                        "failed-to-start", "shut-down");
template <>
inline constexpr auto names_of<facts::InvalidFree::Problem> = spelled("interior", "wrong-call", "already-freed",
                                                                      "host-memory", "unknown-pointer");
template <>
inline constexpr auto names_of<facts::WrongPointer::Problem> = spelled("swapped", "address-of-pointer", "null",
                                                                       "not-a-symbol", "host-for-device",
                                                                       "device-for-host", "unmapped");

}  // namespace cuaudit
