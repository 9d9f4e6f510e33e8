#include "core/probe/driver/signature.h"

#include <algorithm>
#include <array>

#include "core/model/function_name.h"
#include "core/model/text.h"

namespace cuaudit::probe {
namespace {

std::uint16_t size_of(std::string_view type) {
  static constexpr auto sizes = std::to_array<std::pair<std::string_view, std::uint16_t>>({
      {"bool", 1},
      {"char", 1},
      {"signed char", 1},
      {"short", 2},
      {"__half", 2},
      {"__nv_bfloat16", 2},
      {"int", 4},
      {"float", 4},
      {"uchar4", 4},
      {"long", 8},
      {"long long", 8},
      {"double", 8},
      {"float2", 8},
      {"int2", 8},
      {"float3", 12},
      {"float4", 16},
      {"int4", 16},
      {"double2", 16},
  });
  if (type.starts_with("unsigned ")) type.remove_prefix(std::string_view("unsigned ").size());
  const auto* found = std::find_if(sizes.begin(), sizes.end(), [&](const auto& row) { return row.first == type; });
  return found == sizes.end() ? 0 : found->second;
}

bool take_suffix(std::string_view& type, std::string_view suffix) {
  if (!type.ends_with(suffix)) return false;
  type = trim(type.substr(0, type.size() - suffix.size()));
  return true;
}

Parameter parameter_of(std::string_view type) {
  std::string_view rest = type;
  while (take_suffix(rest, " restrict") || take_suffix(rest, " const")) {
  }
  if (const auto to_array = rest.find(" (*) ["); to_array != std::string_view::npos && rest.ends_with(']')) {
    rest = rest.substr(0, to_array);
  } else if (!take_suffix(rest, "*")) {
    const std::uint16_t size = size_of(rest);
    const bool plain = size != 0 && size <= 8 && std::islower(rest.back()) != 0 && !rest.starts_with('_');
    return {type, plain ? Passing::scalar : Passing::member, plain ? size : std::uint16_t{0}};
  }
  const bool is_volatile = take_suffix(rest, " volatile");
  const bool is_const = take_suffix(rest, " const");
  const Passing plain = is_const ? Passing::const_pointer : Passing::pointer;
  return {type, is_volatile ? Passing::volatile_pointer : plain, size_of(rest)};
}

}  // namespace

std::vector<Parameter> parse_signature(std::string_view name) {
  std::vector<Parameter> parameters;
  std::ranges::transform(parameter_types(name), std::back_inserter(parameters), parameter_of);
  return parameters;
}

}  // namespace cuaudit::probe
