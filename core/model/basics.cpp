#include "core/model/basics.h"

#include <array>
#include <atomic>
#include <string>

namespace cuaudit {

// Lists that only grow need no lock, so a fork leaves none held. They are never destroyed: CUDA calls arrive during
// static destruction too.
std::string_view intern(std::string_view text) {
  struct Entry {
    std::string text;
    const Entry* next;
  };
  static constinit std::array<std::atomic<const Entry*>, 1024> buckets{};
  std::atomic<const Entry*>& bucket = buckets[std::hash<std::string_view>()(text) % buckets.size()];
  for (const Entry* head = bucket.load();;) {
    for (const Entry* entry = head; entry != nullptr; entry = entry->next) {
      if (entry->text == text) return entry->text;
    }
    const auto* added = new Entry{std::string(text), head};
    if (bucket.compare_exchange_strong(head, added)) return added->text;
    delete added;
  }
}

}  // namespace cuaudit
