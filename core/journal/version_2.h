// Migrates what journals and call logs of versions 1 and 2 hold.
#pragma once

#include "core/model/event.h"
#include "core/model/process_record.h"

namespace cuaudit::journal {

// Those versions stored what was not checked as notices.
void migrate_version_2(ProcessRecord& record);

// Under --deep, version 2 protected pages and so saw the host read them.
void migrate_version_2(Event& event);

}  // namespace cuaudit::journal
