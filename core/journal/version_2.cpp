#include "core/journal/version_2.h"

namespace cuaudit::journal {

void migrate_version_2(ProcessRecord& record) {
  std::erase_if(record.process.notices, [&](const std::string& sentence) {
    if (sentence.starts_with("the frames of Python") || sentence.starts_with("no thread could be started"))
      return false;
    if (sentence.starts_with("--deep gave some buffers no guards")) {
      record.unchecked.push_back({Omission::unprepared_buffers, "no redzone could be added"});
    } else if (sentence.starts_with("--deep could not read")) {
      record.unchecked.push_back({Omission::skipped_launches, "a summary could not be taken"});
    } else {
      record.unchecked.push_back({Omission::unseen_calls, sentence});
    }
    return true;
  });
}

void migrate_version_2(Event& event) {
  if (auto* conditions = std::get_if<Conditions>(&event)) conditions->sees_host_reads = conditions->deep;
}

}  // namespace cuaudit::journal
