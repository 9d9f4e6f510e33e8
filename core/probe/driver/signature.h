// What a kernel's demangled name says about its parameters.
#pragma once

#include <string_view>
#include <vector>

#include "core/model/operation.h"

namespace cuaudit::probe {

struct Parameter {
  std::string_view type;
  Passing passing = Passing::untyped;  // `member` for a type that may hold pointers
  std::uint16_t size = 0;              // of a scalar or of what a pointer points at, if it is a built-in type
};

// Empty for a name with no parameter list, such as that of an extern "C" kernel. The types are views of `name`.
std::vector<Parameter> parse_signature(std::string_view name);

}  // namespace cuaudit::probe
