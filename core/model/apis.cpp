#include "core/model/apis.h"

#include <unordered_map>

namespace cuaudit {

constinit const std::array<ApiInfo, api_count> api_table = [] {
  using namespace trait;  // NOLINT(google-build-using-namespace)
  return std::to_array<ApiInfo>({
#define RUNTIME(name, variant, decoder, traits) {Api::api_##name, #name, traits},
#define DRIVER(name, decoder, traits) {Api::api_##name, #name, driver | (traits)},
#include "core/model/apis.def"
  });
}();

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
