#include "core/journal/version_2.h"

namespace cuaudit::journal {

void migrate_version_2(ProcessRecord& record) {
  std::erase_if(record.process.notices, [&](const std::string& sentence) {
    if (sentence.starts_with("the frames of Python") || sentence.starts_with("no thread could be started"))
      return false;
    record.unchecked.push_back({Omission::unseen_calls, sentence});
    return true;
  });
}

}  // namespace cuaudit::journal
