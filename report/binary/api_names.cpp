#include "report/binary/api_names.h"

#include <initializer_list>
#include <unordered_set>

namespace cuaudit::report {

std::string_view plain_api_name(std::string_view symbol) { return symbol.substr(0, symbol.find('_', 2)); }

bool is_api(std::string_view symbol) {
  static const std::unordered_set<std::string_view> names{
#include "api_names.inc"
  };
  if (!symbol.starts_with("cu") && !symbol.starts_with("__cuda")) return false;
  const std::string_view plain = plain_api_name(symbol);
  const std::string_view suffix = symbol.substr(plain.size());
  const bool versioned = suffix.size() > 2 && suffix.starts_with("_v") && suffix[2] >= '0' && suffix[2] <= '9';
  if (!suffix.empty() && !versioned && suffix != "_ptds" && suffix != "_ptsz") return false;
  return names.contains(plain) || plain.starts_with("__cudaRegister");
}

bool is_runtime_api(std::string_view symbol) {
  return (symbol.starts_with("cuda") || symbol.starts_with("__cuda")) && is_api(symbol);
}

bool returns_status(std::string_view api) {
  return api != "cudaGetErrorString" && api != "cudaGetErrorName" && !api.starts_with("cudaCreateChannelDesc");
}

bool takes_status(std::string_view api) { return api.starts_with("cudaGetError") || api.starts_with("cuGetError"); }

bool reads_last_error(std::string_view symbol) {
  return symbol == "cudaGetLastError" || symbol == "cudaPeekAtLastError";
}

bool begins_launch(std::string_view symbol) {
  return symbol == "__cudaPushCallConfiguration" || symbol == "cudaConfigureCall";
}

bool continues_launch(std::string_view symbol) {
  return symbol == "__cudaPopCallConfiguration" || symbol == "cudaSetupArgument";
}

}  // namespace cuaudit::report
