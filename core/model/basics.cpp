#include "core/model/basics.h"

#include <mutex>
#include <set>
#include <string>

namespace cuaudit {

std::string_view intern(std::string_view text) {
  // Never destroyed: CUDA calls arrive during static destruction too.
  static auto& lock = *new std::mutex;
  static auto& strings = *new std::set<std::string, std::less<>>;
  const std::lock_guard guard(lock);
  const auto found = strings.find(text);
  return found != strings.end() ? *found : *strings.emplace(text).first;
}

}  // namespace cuaudit
