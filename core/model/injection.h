// What --inject asks for: ACTION:KEY=VALUE,... with several joined by semicolons.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/names.h"

namespace cuaudit {

// `fail` returns an error in place of the call. The others report success and lose all, half or one bit of a copy.
enum class InjectedFault : std::uint8_t { fail, drop, cut, flip };
template <>
inline constexpr auto names_of<InjectedFault> = spelled("fail", "drop", "cut", "flip");

// A call is chosen when it meets every condition that is set.
struct Injection {
  InjectedFault harm{};
  std::string api;  // api=cudaMalloc
  // at=main.cu:41 needs symbols, so the command rewrites it as at=app+0x1a2b for each call on that
  // line: the module's file name and the return address in it.
  std::string file;
  int line = 0;
  std::string module;
  std::vector<std::uint64_t> offsets;
  std::optional<std::uint64_t> nth;  // nth=2 counts, from 1, the calls that meet the other conditions
  std::optional<int> status;         // status=2, for `fail`
};

// Throws std::invalid_argument.
std::vector<Injection> parse_injections(std::string_view spec);
std::string format_injections(const std::vector<Injection>& injections);

}  // namespace cuaudit
