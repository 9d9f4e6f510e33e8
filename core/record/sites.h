// Numbers a process's distinct stacks, and writes each into the journal once.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "core/journal/writer.h"
#include "core/model/apis.h"
#include "core/platform/brief_lock.h"
#include "core/platform/stacks.h"

namespace cuaudit::record {

class Sites {
 public:
  // `lock` guards the writer, and this table too.
  Sites(journal::Writer& writer, platform::BriefLock& lock) : writer_(writer), lock_(lock) {}

  SiteId number(std::string_view api, bool from_callback, std::vector<Address> addresses);

  // Whether the stack returns to that offset in a module with that file name.
  bool passes_through(SiteId site, std::string_view module, std::uint64_t offset);

 private:
  using Key = std::pair<std::string_view, std::vector<Address>>;

  std::uint32_t index_of(const Module& module);

  journal::Writer& writer_;
  platform::BriefLock& lock_;
  std::map<Key, SiteId> ids_;
  std::vector<std::vector<ReturnAddress>> frames_;
  std::vector<Module> modules_;
};

}  // namespace cuaudit::record
