// The life of each allocation: live ones, and the most recently freed.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "audit/range_set.h"
#include "audit/streams.h"
#include "model/event.h"

namespace cuaudit::audit {

// Queued work that touches a buffer.
struct Access {
  enum class By : std::uint8_t { copy, fill, kernel };

  By by{};
  bool writes = false;  // for a kernel: may write
  bool certain = true;  // false where `range` is wider than the bytes touched, or the direction is a guess
  Range range;          // for a kernel: one byte, where its argument points
  Stamp stamp;
  std::uint32_t thread = 0;
  SiteId site = SiteId::none;
  std::string_view kernel;
};

// Contents that a verified copy left and that nothing has had a chance to change.
struct KnownContents {
  Range range;
  Digest digest{};
  Tick since = 0;
};

struct Buffer {
  BufferId id = BufferId::none;
  Allocate allocation;
  Handle context{};
  int device = -1;
  SiteId site = SiteId::none;
  Tick born = 0;

  RangeSet written;
  Tick last_write = 0;  // or chance of one
  SiteId last_writer = SiteId::none;
  Action last_write_was = Action::allocated;
  bool given_to_kernel = false;
  bool escaped = false;            // its address is in device memory, so any kernel may reach it
  bool exported = false;           // another process or an adapter may write it at any time
  std::uint16_t element_size = 0;  // by the signature of a kernel that was given it
  std::optional<KnownContents> contents;
  std::vector<Access> accesses;  // the latest that may still be running
  Stamp crowded;                 // the latest that had to be dropped from them
  std::vector<Ticket> copies;    // that have no verdict yet

  SiteId freed_at = SiteId::none;
  Tick freed = 0;
  bool freed_by_reset = false;

  [[nodiscard]] Range range() const { return allocation.range; }
  [[nodiscard]] Origin origin() const { return allocation.origin; }
  [[nodiscard]] Memory memory() const;
  [[nodiscard]] bool shared_outside() const {
    return exported || origin() == Origin::imported || origin() == Origin::mapped;
  }
};

class Buffers {
 public:
  static constexpr std::size_t freed_limit = 4096;

  Buffer& add(const Allocate& allocation, const Call& call, Tick now);
  // Moves a buffer among the freed ones, or drops it if it was only borrowed.
  void retire(Buffer& buffer, const Call& call, Tick now);

  [[nodiscard]] Buffer* live_at(Address address);
  [[nodiscard]] const Buffer* live_at(Address address) const;
  [[nodiscard]] const Buffer* freed_at(Address address) const;
  [[nodiscard]] Buffer* live(const End& end);
  [[nodiscard]] std::vector<Buffer*> overlapping(Range range);
  [[nodiscard]] std::map<Address, Buffer>& all() { return live_; }
  [[nodiscard]] const std::map<Address, Buffer>& all() const { return live_; }

 private:
  std::map<Address, Buffer> live_;
  mutable std::array<const Buffer*, 256> lately_found_{};  // by the address's 2 MiB page; may be null
  std::map<Address, Buffer> freed_;
  std::deque<std::pair<Address, BufferId>> freed_order_;
  std::uint64_t count_ = 0;
};

}  // namespace cuaudit::audit
