// Tells whether a few chosen heap blocks have been freed, even if their addresses are in use again.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/model/basics.h"

namespace cuaudit::platform::heap {

#pragma GCC visibility push(hidden)
// Until a block is watched, `free` pays only for reading this.
extern constinit std::atomic<bool> any_watched;

void note_free_of_watched(const void* block);
#pragma GCC visibility pop

class Watch {
 public:
  // Past a thousand or so addresses, further ones are never seen to be freed.
  explicit Watch(Address block);

  [[nodiscard]] bool was_freed() const { return frees_ != nullptr && *frees_ != frees_before_; }

 private:
  const std::atomic<std::uint64_t>* frees_ = nullptr;
  std::uint64_t frees_before_ = 0;
};

}  // namespace cuaudit::platform::heap
