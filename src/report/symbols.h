// Resolves those call sites of a run that its report will show.
#pragma once

#include <span>

#include "model/ledger.h"

namespace cuaudit::report {

enum class Extent : std::uint8_t {
  findings,  // their sites, their buffers' steps, and calls that never returned
  itemised,  // every copy site and buffer too
  all,       // every site with the use of its status, for a log
};

// Fills each ledger's `sites` from its `stacks`.
void resolve_sites(std::span<Ledger> ledgers, Extent extent);

}  // namespace cuaudit::report
