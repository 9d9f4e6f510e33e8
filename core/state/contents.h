// What the summaries have shown of one buffer.
#pragma once

#include <any>
#include <memory>
#include <optional>

#include "core/model/facts.h"

namespace cuaudit::state {

using LaunchFacts = std::shared_ptr<const facts::NumberedLaunch>;

// A launch that was given a buffer to write, with no summary behind it.
struct UnreadLaunch {
  SiteId site = SiteId::none;
  std::string_view kernel;
  std::uint64_t number = 0;
  bool writes = false;  // by its footprint

  [[nodiscard]] facts::NumberedLaunch facts() const { return {site, std::string(kernel), number}; }
};

// A launch whose grid, and not its bounds test, ended its writes to a buffer.
struct ShortGrid {
  LaunchFacts launch;
  Range written;
  Bytes bytes = 0;
  SiteId store = SiteId::none;
};

struct TypedRange {
  Range range;
  Element element{};
};

// It outlives its buffer while scan results are due.
struct Contents {
  BufferId id = BufferId::none;
  Allocate allocation;
  SiteId site = SiteId::none;

  // As of the latest call.
  Tick scanned = 0;
  Tick read_alone = 0;  // the latest call that had all of it read while no other stream had work
  Element read_as{};
  std::optional<UnreadLaunch> unread;  // the latest since all of it was last read
  bool writers_are_known = true;       // each kernel that was given it to write had a footprint
  bool has_bounded_writer = false;     // one of those wrote it as far as its own bounds test allowed
  std::optional<ShortGrid> short_grid;
  std::vector<TypedRange> types;  // of the slices that kernels wrote last, the latest at the end

  // As of the latest call whose scan results have been applied.
  Tick applied = 0;
  std::optional<Summary> summary;
  std::optional<Digest> rear, front;

  mutable std::any notes;  // the rules' own, which must last as long as this does

  [[nodiscard]] Range range() const { return allocation.range; }
  [[nodiscard]] Element type_at(Address address) const;
  void note_type(TypedRange typed);
  [[nodiscard]] facts::Elements elements(Element element, std::int64_t offset, std::uint64_t count) const;
};

}  // namespace cuaudit::state
