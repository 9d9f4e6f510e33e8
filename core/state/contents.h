// What the summaries have shown of one buffer.
#pragma once

#include <any>
#include <memory>
#include <optional>

#include "core/model/facts.h"

namespace cuaudit::state {

using LaunchFacts = std::shared_ptr<const facts::NumberedLaunch>;

// It outlives its buffer while scan results are due.
struct Contents {
  BufferId id = BufferId::none;
  Allocate allocation;
  SiteId site = SiteId::none;

  // As of the latest call.
  Tick scanned = 0;
  Tick read_alone = 0;  // the latest call that had all of it read while no other stream had work
  Element read_as{};

  // As of the latest call whose scan results have been applied.
  Tick applied = 0;
  std::optional<Summary> summary;
  std::optional<Digest> rear, front;
  bool holds_kernel_result = false;

  mutable std::any notes;  // the rules' own, which must last as long as this does

  [[nodiscard]] Range range() const { return allocation.range; }
  [[nodiscard]] facts::Elements elements(Element element, std::int64_t offset, std::uint64_t count) const;
};

}  // namespace cuaudit::state
