// What the processor says of an instruction of the host's that faulted.
#pragma once

#include <optional>

#include "core/model/basics.h"
#include "core/model/names.h"

namespace cuaudit {

struct HostFault {
  enum class Access : std::uint8_t { unknown, read, write, jump };
  int signal = 0;
  Access access{};
  std::optional<Address> address;  // of a bad access, if the processor gave it
};
template <>
inline constexpr auto names_of<HostFault::Access> = spelled("unknown", "read", "write", "jump");

}  // namespace cuaudit
