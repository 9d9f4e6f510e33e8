// Resolves those call sites of a run that its report will show.
#pragma once

#include <span>

#include "core/model/process_record.h"

namespace cuaudit::report {

enum class SiteSelection : std::uint8_t {
  findings,  // their sites, their buffers' steps, and calls that never returned
  itemised,  // every copy site and buffer too
  all,       // every site with the use of its status, for a log
};

// Fills each record's `sites` from its `stacks`.
void resolve_sites(std::span<ProcessRecord> records, SiteSelection selection);

}  // namespace cuaudit::report
