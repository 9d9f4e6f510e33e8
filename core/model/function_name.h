// Takes demangled function names apart.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuaudit {

// "void ns::scale<float>(float*)" gives "ns::scale".
std::string qualified_name(std::string_view function);

// The same gives "scale".
std::string bare_name(std::string_view function);

// A lambda among a template's arguments.
struct Lambda {
  std::string function;     // that defines it, as `qualified_name` gives it
  std::string_view number;  // among that function's lambdas, from 1
};
std::vector<Lambda> lambdas_in(std::string_view name);

// Views of `function`. Empty for a name that does not end in a parameter list, such as that of a C function.
std::vector<std::string_view> parameter_types(std::string_view function);

}  // namespace cuaudit
