#include "core/model/injection.h"

#include <stdexcept>

#include "core/model/apis.h"
#include "core/model/format.h"
#include "core/model/libraries.h"
#include "core/model/text.h"

namespace cuaudit {
namespace {

std::uint64_t positive(std::string_view key, std::string_view text, std::uint64_t limit) {
  const auto number = parse_number(text);
  if (!number || *number == 0 || *number > limit) {
    throw std::invalid_argument(formatted("{} needs a number from 1 to {}, not `{}`", key, limit, text));
  }
  return *number;
}

void set_site(Injection& injection, std::string_view site) {
  if (const auto plus = site.rfind("+0x"); plus != std::string_view::npos && plus > 0) {
    if (!injection.module.empty() && injection.module != site.substr(0, plus))
      throw std::invalid_argument("the places of one injection must lie in one module");
    injection.module = site.substr(0, plus);
    injection.offsets.push_back(positive("the offset", site.substr(plus + 1), UINT64_MAX));
  } else if (const auto colon = site.rfind(':'); colon != std::string_view::npos && colon > 0) {
    injection.file = site.substr(0, colon);
    injection.line = static_cast<int>(positive("the line", site.substr(colon + 1), INT32_MAX));
  } else {
    throw std::invalid_argument(formatted("at needs FILE:LINE or MODULE+0xOFFSET, not `{}`", site));
  }
}

void set_condition(Injection& injection, std::string_view key, std::string_view value) {
  if (key == "api") {
    const ApiInfo* api = api_named(value);
    if (api != nullptr ? api->has(trait::driver) : library_of(value) == nullptr) {
      throw std::invalid_argument(
          formatted("`{}` is not a runtime call or a library's call that cuaudit wraps", value));
    }
    injection.api = api != nullptr ? api->name : value;
  } else if (key == "at") {
    set_site(injection, value);
  } else if (key == "nth") {
    injection.nth = positive(key, value, UINT64_MAX);
  } else if (key == "status" && injection.harm == InjectedFault::fail) {
    injection.status = static_cast<int>(positive(key, value, 9999));
  } else {
    throw std::invalid_argument(formatted("`{}` is not api, at, nth or (for fail) status", key));
  }
}

}  // namespace

std::vector<Injection> parse_injections(std::string_view spec) {
  std::vector<Injection> injections;
  for (const std::string_view one : split(spec, ';')) {
    const auto [action, conditions] = split_once(one, ':');
    const auto harm = value_named<InjectedFault>(trim(action));
    if (!harm) throw std::invalid_argument(formatted("`{}` is not fail, drop, cut or flip", action));
    Injection& injection = injections.emplace_back(Injection{.harm = *harm});
    for (const std::string_view condition : split(conditions, ',')) {
      const auto [key, value] = split_once(condition, '=');
      set_condition(injection, trim(key), trim(value));
    }
  }
  return injections;
}

std::string format_injections(const std::vector<Injection>& injections) {
  std::string spec;
  for (const Injection& injection : injections) {
    std::vector<std::string> conditions;
    if (!injection.api.empty()) conditions.push_back("api=" + injection.api);
    if (!injection.file.empty()) conditions.push_back(formatted("at={}:{}", injection.file, injection.line));
    for (const std::uint64_t offset : injection.offsets)
      conditions.push_back(formatted("at={}+{:#x}", injection.module, offset));
    if (injection.nth) conditions.push_back(formatted("nth={}", *injection.nth));
    if (injection.status) conditions.push_back(formatted("status={}", *injection.status));
    spec += formatted("{}{}:{}", spec.empty() ? "" : ";", name_of(injection.harm), joined(conditions, ","));
  }
  return spec;
}

}  // namespace cuaudit
