// What traces have shown of the launches of one kernel, from one call site, in one shape.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/state/work.h"

namespace cuaudit::state {

// Bytes counted from a pointer argument.
struct Offsets {
  std::int64_t begin = 0, end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  void widen(Offsets other);
  // Those that lie in the buffer.
  [[nodiscard]] Range from(Address pointer, Range buffer) const;
};

struct PointerUse {
  Offsets read, written;
  Bytes bytes_written = 0;
  Element element{};
  bool grid_is_short = false;  // as of the latest trace
  SiteId store = SiteId::none;
};

struct Footprint {
  std::uint64_t launches = 0;
  std::uint64_t traced_at = 0;           // the latest of them that was traced; 0 if none was
  std::vector<std::uint64_t> occasions;  // on which one was; see `occasion_of`
  bool whole = false;                    // no trace showed a write to a buffer that is not an argument
  bool overran = false;
  std::vector<PointerUse> pointers;  // in the order of `buffer_pointers`

  // Null if no launch was traced.
  [[nodiscard]] const PointerUse* use_of(std::size_t pointer) const {
    return pointer < pointers.size() ? &pointers[pointer] : nullptr;
  }
};

// The arguments, and the words of structs, that point into live buffers.
std::vector<BoundArgument> buffer_pointers(const Buffers& buffers, const Launch& launch);

// Whether the grid ended those writes, with no argument to show that the kernel's own bounds test agreed.
bool is_grid_short(const Extent& extent, const Launch& launch);

class Footprints {
 public:
  // Null until a like launch has been recorded.
  [[nodiscard]] const Footprint* find(const Call& call, const Launch& launch, std::size_t pointers) const;
  // Null if the table is full.
  Footprint* add_launch(const Call& call, const Launch& launch, std::size_t pointers);
  // How many shapes of that kernel and call site have been traced.
  [[nodiscard]] unsigned traced_shapes(const Call& call, const Launch& launch) const;

  void count_traced_shape(const Call& call, const Launch& launch);

 private:
  std::unordered_map<std::uint64_t, Footprint> footprints_;
  std::unordered_map<std::uint64_t, unsigned> traced_shapes_;
};

// For each pointer, what the trace shows of it. An extent belongs to the last pointer into its buffer that is not above
// it, or else to the first.
std::vector<PointerUse> uses_of(const KernelTrace& trace, const Launch& launch,
                                std::span<const BoundArgument> pointers);

}  // namespace cuaudit::state
