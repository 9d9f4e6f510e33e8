// Migrates what a journal of version 1 holds.
#pragma once

#include "core/model/process_record.h"

namespace cuaudit::journal {

// The fields of a stored finding that later versions do not have.
struct FindingV1 {
  std::string message;
  std::vector<facts::Sentence> details;
  std::string help;
  FindingId cause = FindingId::none;
  bool uses_cause = false;
};

void add_version_1_fields(Finding& finding, FindingV1 stored);

// Once all entries are read. Version 1 did not store why it linked two findings, so a link is kept only where the two
// rules show what the evidence was.
void migrate_version_1(ProcessRecord& record);

}  // namespace cuaudit::journal
