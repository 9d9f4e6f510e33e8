// The life of each allocation: live ones, and the most recently freed.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/model/event.h"
#include "core/state/accesses.h"
#include "core/state/contents.h"
#include "core/state/range_set.h"
#include "core/state/regions.h"

namespace cuaudit::state {

// Contents that a verified copy left and that nothing has had a chance to change.
struct KnownContents {
  Range range;
  Digest digest{};
  Tick since = 0;
};

struct FailedAllocation {
  Allocate allocation;
  SiteId site = SiteId::none;
};

// The copies to and from a buffer that have no verdict yet. PendingCopies keeps it.
struct BufferCopies {
  std::vector<CopyId> ids;  // some may be closed
  std::size_t closed = 0;
  StreamId stream = StreamId::none;  // if all are in one stream, from one thread
  std::uint32_t thread = 0;
  Tick last_uncompared_write = 0;
};

struct LiveHistory;

struct Buffer {
  BufferId id = BufferId::none;
  Allocate allocation;
  Handle context{};
  int device = -1;
  SiteId site = SiteId::none;       // of its allocation, with its label if it has one
  SiteId call_path = SiteId::none;  // the same with no label
  Bytes header = 0;                 // the allocated bytes in front of `range`, which Kokkos keeps for itself
  Regions regions;
  Tick born = 0;
  Epoch allocated_in;  // of a stream-ordered allocation

  RangeSet written;
  Tick last_write = 0;  // or chance of one
  SiteId last_writer = SiteId::none;
  Action last_write_was = Action::allocated;
  bool given_to_kernel = false;
  bool writable_by_kernel = false;  // one was given it as other than const
  bool holds_pointers = false;
  bool partly_searched = false;                 // it may hold pointers that were not found
  bool escaped = false;                         // its address is in device memory, so any kernel may reach it
  bool exported = false;                        // another process or an adapter may write it at any time
  std::uint16_t element_size = 0;               // by the signature of a kernel that was given it
  Element element{};                            // likewise
  std::optional<std::uint32_t> untyped_upload;  // the index of its latest upload's statistics, until the type is known
  bool mixed = false;                           // it holds several types, as a pool does
  bool fetched_untyped = false;
  std::shared_ptr<Contents> scanned;  // null until a call first scans it
  std::optional<KnownContents> contents;
  Accesses accesses;
  BufferCopies copies;
  LiveHistory* history = nullptr;  // kept by Histories

  SiteId freed_at = SiteId::none;
  Tick freed = 0;
  bool freed_by_reset = false;

  [[nodiscard]] Range range() const { return allocation.range; }
  [[nodiscard]] Range with_header() const { return {Address{raw(range().begin) - header}, header + range().size}; }
  // The live region at that address, or else the whole buffer.
  [[nodiscard]] Region part_at(Address address) const;
  [[nodiscard]] AllocationKind kind() const { return allocation.kind; }
  [[nodiscard]] Memory memory() const {
    if (kind() == AllocationKind::pinned || kind() == AllocationKind::registered) return Memory::pinned;
    if (kind() == AllocationKind::managed) return Memory::managed;
    return kind() == AllocationKind::array ? Memory::array : Memory::device;
  }
  [[nodiscard]] bool shared_outside() const {
    return exported || kind() == AllocationKind::imported || kind() == AllocationKind::mapped;
  }
};

class Buffers {
 public:
  static constexpr std::size_t freed_limit = 4096;

  Buffer& add(const Allocate& allocation, const Call& call, Tick now);
  // Moves a buffer among the freed ones, or drops it if it was only borrowed.
  void retire(Buffer& buffer, const Call& call, Tick now);

  [[nodiscard]] Buffer* live_at(Address address);
  [[nodiscard]] const Buffer* live_at(Address address) const {
    const Buffer* lately = lately_found_[page_slot(address)];
    return lately != nullptr && lately->range().contains(address) ? lately : search(address);
  }
  // The live buffer with the highest start below that address.
  [[nodiscard]] const Buffer* last_before(Address address) const;
  [[nodiscard]] const Buffer* freed_at(Address address) const;
  [[nodiscard]] const Buffer* live(const Endpoint& end) const;
  // For a buffer that a const query gave.
  [[nodiscard]] Buffer& edit(const Buffer& buffer) { return const_cast<Buffer&>(buffer); }
  [[nodiscard]] std::vector<Buffer*> overlapping(Range range);
  [[nodiscard]] std::map<Address, Buffer>& all() { return live_; }
  [[nodiscard]] const std::map<Address, Buffer>& all() const { return live_; }

 private:
  static constexpr unsigned page_bits = 21;
  static constexpr std::size_t page_slots = 1024;

  static std::size_t page_slot(Address address) { return (raw(address) >> page_bits) % page_slots; }
  [[nodiscard]] const Buffer* search(Address address) const;

  std::map<Address, Buffer> live_;
  mutable std::array<const Buffer*, page_slots> lately_found_{};  // by the address's 2 MiB page; may be null
  std::unordered_map<Address, const Buffer*> by_start_;           // quicker than the tree when that misses
  std::map<Address, Buffer> freed_;
  std::deque<std::pair<Address, BufferId>> freed_order_;
  std::uint64_t count_ = 0;
};

}  // namespace cuaudit::state
