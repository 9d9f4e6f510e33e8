#include "core/model/apis.h"

#include <unordered_map>

namespace cuaudit {

const ApiInfo* api_named(std::string_view name) {
  static const auto& by_name = *[] {
    auto* map = new std::unordered_map<std::string_view, const ApiInfo*>;
    for (const ApiInfo& api : api_table) map->emplace(api.name, &api);
    return map;
  }();
  if (is_per_thread_variant(name)) name.remove_suffix(std::string_view("_ptds").size());
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace cuaudit
