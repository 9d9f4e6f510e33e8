// What a call asks CUDA to do, in terms that the runtime and the driver API share, with the evidence about it.
#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "core/model/basics.h"
#include "core/model/copy_stats.h"
#include "core/model/memory.h"
#include "core/model/status.h"

namespace cuaudit {

// What the driver and the host allocator say of an address.
struct PointerInfo {
  Memory memory = Memory::unknown;
  Range block;  // empty if unknown
  int device = -1;
};

enum class AllocationKind : std::uint8_t {
  device,
  managed,
  pinned,
  registered,
  pooled,
  mapped,
  array,
  symbol,
  imported
};
template <>
inline constexpr auto names_of<AllocationKind> = spelled("device", "managed", "pinned", "registered", "pooled",
                                                         "mapped", "array", "symbol", "imported");

// Empty for memory that the program only borrows.
constexpr std::string_view free_call_for(AllocationKind kind) {
  switch (kind) {
    case AllocationKind::pinned:
      return "cudaFreeHost";
    case AllocationKind::registered:
      return "cudaHostUnregister";
    case AllocationKind::array:
      return "cudaFreeArray";
    case AllocationKind::mapped:
      return "cuMemUnmap";
    case AllocationKind::symbol:
    case AllocationKind::imported:
      return {};
    default:
      return "cudaFree";
  }
}

struct Allocate {
  AllocationKind kind{};
  Range range;          // begins at 0 if the call failed; an array's is its handle
  Address result{};     // where the program wanted the pointer put
  Bytes pitch = 0;      // of a pitched allocation
  Bytes row_bytes = 0;  // the part of each row that is not padding
  bool write_combined = false;
  Address left{};   // what a failed call left at `result`
  int device = -1;  // of pool memory, which need not be the current one
  // Set by --deep.
  Bytes padding = 0;  // after `range`
  bool has_redzone = false, has_front_redzone = false;
  bool poisoned = false;
};

// How much more of the GPU's memory a buffer takes with that padding. A large one takes whole pages of 2 MiB.
constexpr Bytes padding_cost(Bytes size, Bytes padding) {
  constexpr Bytes page = Bytes{2} << 20U;
  const auto pages = [](Bytes bytes) { return plus(bytes, page - 1) / page; };
  return size <= page / 2 ? padding : (pages(plus(size, padding)) - pages(size)) * page;
}

struct Release {
  AllocationKind kind{};  // the kind of memory that this API frees
  Range range;            // has a size only when mappings are removed
  PointerInfo pointer;
};

// Another process or a network adapter may now write this memory.
struct Export {
  Address address{};
  bool whole_context = false;  // its later buffers too
};

// Everything in a context, or on a device, is gone.
struct Reset {
  Handle context{};
  int device = -1;

  // One that names only a device is taken to end every context on it.
  [[nodiscard]] constexpr bool ends(Handle other, int its_device) const {
    return context != Handle{} || device < 0 ? other == context : its_device == device;
  }
};

struct Unload {};

struct Shape {
  Bytes width = 0;
  std::uint64_t height = 1;
  std::uint64_t depth = 1;

  [[nodiscard]] constexpr Bytes bytes() const { return times(times(width, height), depth); }
  [[nodiscard]] constexpr bool flat() const { return height <= 1 && depth <= 1; }
};

// What the call says that an end is.
enum class DeclaredKind : std::uint8_t { any, host, device, symbol, array };
template <>
inline constexpr auto names_of<DeclaredKind> = spelled("any", "host", "device", "symbol", "array");

struct Offset3 {
  std::uint64_t x = 0, y = 0, z = 0;
};

struct Endpoint {
  DeclaredKind declared = DeclaredKind::any;
  Address address{};  // of the first byte; an array's handle; a symbol's host address until `pointer` is known
  Bytes pitch = 0;    // from row to row
  Bytes slice = 0;    // from plane to plane
  Offset3 origin;     // within an array or a symbol; x is in bytes
  PointerInfo pointer;
  PointerInfo pointee;  // of an end on the stack that holds a pointer: what that points at

  // From the first byte to the last, padding included.
  [[nodiscard]] constexpr Range span(const Shape& shape) const {
    if (shape.bytes() == 0) return {address, 0};
    return {address, plus(plus(times(slice, shape.depth - 1), times(pitch, shape.height - 1)), shape.width)};
  }
};

// A pointer found in uploaded data.
struct Embedded {
  Bytes offset = 0;
  Address value{};
  Memory memory{};
};

struct Copy {
  Endpoint to, from;
  Shape shape;
  bool peer = false;
  CopyId copy_id{};  // 0 if nothing is to move: the copy is empty or captured
  std::vector<Embedded> pointers;
  bool more_pointers = false;            // than are listed
  Handle node{};                         // in a graph
  std::optional<Statistics> statistics;  // of a download, or of its start
  bool holds_arguments = false;          // of the next launch: Kokkos passes a large functor in constant memory
};

// Goes by where an end really is, and by what the call says where that is not known.
constexpr bool is_on_host(const Endpoint& end) {
  if (is_host(end.pointer.memory)) return true;
  if (end.pointer.memory == Memory::device || end.pointer.memory == Memory::array) return false;
  return end.declared == DeclaredKind::host;
}

constexpr Direction direction_of(const Copy& copy) {
  if (is_on_host(copy.from)) return is_on_host(copy.to) ? Direction::on_host : Direction::upload;
  return is_on_host(copy.to) ? Direction::download : Direction::on_device;
}

// An upload is searched for pointers this far from each of its ends.
inline constexpr Bytes searched_at_each_end = 32768;

struct CopyBatch {
  std::vector<Copy> copies;
};

struct Fill {
  Endpoint to;
  Shape shape;
  std::int64_t value = 0;
  Bytes unit = 1;
  Handle node{};  // in a graph
};

enum class Passing : std::uint8_t {
  scalar,
  pointer,
  const_pointer,
  volatile_pointer,
  untyped,  // eight bytes, in a kernel with no signature
  member,   // a word of a struct argument that looks like a pointer
};
template <>
inline constexpr auto names_of<Passing> = spelled("scalar", "pointer", "const-pointer", "volatile-pointer", "untyped",
                                                  "member");

struct Argument {
  std::uint16_t index = 0;
  Passing passing{};
  std::uint16_t size = 0;  // of a scalar, or of what a pointer points at; 0 if unknown
  std::uint64_t value = 0;
  std::string_view type;  // interned; empty if unknown
  Memory memory = Memory::unknown;
  int device = -1;

  [[nodiscard]] constexpr Address address() const { return Address{value}; }
  [[nodiscard]] constexpr bool typed_pointer() const {
    return passing >= Passing::pointer && passing <= Passing::volatile_pointer;
  }
};

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  [[nodiscard]] constexpr std::uint64_t volume() const { return times(std::uint64_t{x} * y, z); }
};

// Asked of the driver when a launch is refused. Zero means unknown.
struct LaunchLimits {
  std::uint32_t threads = 0;
  std::uint32_t kernel_threads = 0;  // lower where registers or __launch_bounds__ bind
  Dim3 block{0, 0, 0};
  Dim3 grid{0, 0, 0};
  Bytes shared = 0;
  Bytes shared_opt_in = 0;
  int architecture = 0;  // 90 for sm_90
};

// Whether a launch is traced, and if it was to be, why it is not.
enum class Tracing : std::uint8_t { not_chosen, traced, captured, busy, no_room, beside_graph, no_code, refused };
template <>
inline constexpr auto names_of<Tracing> = spelled("not-chosen", "traced", "captured", "busy", "no-room", "beside-graph",
                                                  "no-code", "refused");

struct Launch {
  std::string_view kernel;  // demangled and interned; empty if unknown
  Dim3 grid, block;
  Bytes shared = 0;
  bool chevrons = false;
  Address caller{};  // of a <<<>>> launch: the same for one line, whatever the stack above it
  SiteId stub = SiteId::none;
  bool arguments_known = false;
  std::vector<Argument> arguments;
  bool reads_pageable = false;  // the GPU can use any host pointer (HMM or ATS)
  std::optional<LaunchLimits> limits;
  std::string_view symbol;                 // the mangled name, interned; empty if unknown
  Handle node{};                           // in a graph
  std::vector<Handle> events;              // that the launch itself records
  bool reaches_managed_variables = false;  // in which the host can store any pointer with no call
  bool overlaps_previous = false;          // by programmatic dependent launch, which anything in between would undo
  bool in_library = false;                 // under --deep: the kernel is one of NVIDIA's libraries or of PyTorch
  Tracing tracing{};
  SiteId call_path = SiteId::none;  // if the call's site has a label: the same site without it
};

// An executable graph is made, replaced or edited.
struct GraphBuild {
  Handle graph{};
  std::vector<Copy> copies;
  std::vector<Fill> fills;
  std::vector<Launch> launches;
  std::vector<Range> allocations;  // made by the graph's own nodes
  bool complete = false;           // the lists hold all that the graph does to memory
  bool edits = false;  // the lists hold only nodes that replace others; if not complete, the edit is unknown
  std::vector<Handle> awaited_events, recorded_events;
};

// One end of a captured copy.
struct CapturedEnd {
  SiteId site = SiteId::none;
  bool destination = false;
};

struct GraphLaunch {
  Handle graph{};
  CopyId first_copy{};                    // the graph's copies take consecutive ids; 0 if they are only counted
  std::vector<CapturedEnd> freed_blocks;  // of the heap, since they were captured
};

struct GraphDestroy {
  Handle graph{};
};

enum class Ordering : std::uint8_t {
  create_blocking_stream,
  create_non_blocking_stream,
  destroy_stream,
  begin_capture,
  end_capture,
  record_event,
  destroy_event,
  stream_waits_for_event,
  wait_for_event,
  wait_for_stream,
  wait_for_context,
  host_function,
  signal,  // the stream waits for, or gives, a value or a semaphore
  create_event,
  record_event_unseen,  // it now stands for work that is not known: another process's, a graph's or a whole context's
  context_waits_for_event,
  create_context,  // one that is not primary; `event` is its handle
  create_green_context,
};
template <>
inline constexpr auto names_of<Ordering> = spelled("create-blocking-stream", "create-non-blocking-stream",
                                                   "destroy-stream", "begin-capture", "end-capture", "record-event",
                                                   "destroy-event", "stream-waits-for-event", "wait-for-event",
                                                   "wait-for-stream", "wait-for-context", "host-function", "signal",
                                                   "create-event", "record-event-unseen", "context-waits-for-event",
                                                   "create-context", "create-green-context");

// Acts on the call's stream.
struct Order {
  Ordering ordering{};
  Handle event{};

  // Of the host's, or a query.
  [[nodiscard]] constexpr bool is_wait() const {
    return ordering >= Ordering::wait_for_event && ordering <= Ordering::wait_for_context;
  }
};

struct EnablePeer {};

struct ReadLastError {
  bool clears = false;
};

// A call of one of NVIDIA's libraries that failed, or one that fetched the legacy cuBLAS error.
struct LibraryCall {
  std::string_view function;  // as it is exported; interned
  int code = 0;
  Handle handle{};                 // its first argument, or what it left there if it was to make one
  std::vector<Address> addresses;  // the words that may be its pointer arguments
};

struct Other {};

using Operation = std::variant<Other, Allocate, Release, Export, Reset, Unload, Copy, CopyBatch, Fill, Launch,
                               GraphBuild, GraphLaunch, GraphDestroy, Order, EnablePeer, ReadLastError, LibraryCall>;

template <class... Kinds>
constexpr bool is_any(const Operation& operation) {
  return (std::holds_alternative<Kinds>(operation) || ...);
}

constexpr bool is_launch(const Operation& operation) { return is_any<Launch, GraphLaunch>(operation); }

}  // namespace cuaudit
