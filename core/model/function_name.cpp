#include "core/model/function_name.h"

#include "core/model/text.h"

namespace cuaudit {

std::string qualified_name(std::string_view function) {
  constexpr std::string_view anonymous = "(anonymous namespace)";
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < function.size(); i++) {
    const char letter = function[i];
    if (function.substr(i).starts_with(anonymous)) {
      i += anonymous.size() - 1;
    } else if (letter == '<') {
      depth++;
    } else if (letter == '>') {
      depth--;
    } else if (depth == 0 && letter != ' ' && letter != '(') {
      name += letter;
    } else if (depth == 0) {
      if (letter == '(' || name.ends_with("operator")) break;
      name.clear();
    }
  }
  return name;
}

std::string bare_name(std::string_view function) {
  const std::string name = qualified_name(function);
  return name.substr(name.rfind(':') + 1);
}

std::vector<Lambda> lambdas_in(std::string_view name) {
  constexpr std::string_view mark = "::{lambda(";
  std::vector<Lambda> lambdas;
  std::vector<std::size_t> starts{0};  // of the current argument, at each depth of brackets
  for (std::size_t at = 0; at < name.size(); at++) {
    const char letter = name[at];
    if (name.substr(at).starts_with(mark)) {
      const std::string_view function = trim(name.substr(starts.back(), at - starts.back()));
      const std::string_view number = split_once(split_once(name.substr(at), '#').second, '}').first;
      lambdas.push_back({qualified_name(function), number});
    } else if (letter == ',') {
      starts.back() = at + 1;
    } else if (letter == '<' || letter == '(' || letter == '{') {
      starts.push_back(at + 1);
    } else if ((letter == '>' || letter == ')' || letter == '}') && starts.size() > 1) {
      starts.pop_back();
    }
  }
  return lambdas;
}

// The list is read from its end, since a template's arguments before it can hold any bracket.
std::vector<std::string_view> parameter_types(std::string_view function) {
  std::vector<std::string_view> types;
  if (!function.ends_with(')')) return types;
  std::size_t end = function.size() - 1;
  int depth = 0;
  for (std::size_t at = end; at-- > 0;) {
    const char letter = function[at];
    if (depth == 0 && (letter == ',' || letter == '(')) {
      const std::string_view type = trim(function.substr(at + 1, end - at - 1));
      if (!type.empty()) types.insert(types.begin(), type);
      if (letter == '(') return types;
      end = at;
    } else if (std::string_view(")>]}").find(letter) != std::string_view::npos) {
      depth++;
    } else if (std::string_view("(<[{").find(letter) != std::string_view::npos) {
      depth--;
    }
  }
  return {};
}

}  // namespace cuaudit
