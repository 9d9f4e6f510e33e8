// Visits the fields of a plain struct by name, so that its declaration is the only list of them.
#pragma once

#include <string_view>
#include <tuple>
#include <utility>

namespace cuaudit {
namespace fields_detail {

struct Anything {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class Struct, class... Given>
constexpr std::size_t field_count() {
  if constexpr (requires { Struct{Given{}..., Anything{}}; }) {
    return field_count<Struct, Given..., Anything>();
  } else {
    return sizeof...(Given);
  }
}

#define CUAUDIT_TIE(number, ...)     \
  if constexpr (count == (number)) { \
    auto& [__VA_ARGS__] = value;     \
    return std::tie(__VA_ARGS__);    \
  }

template <class Struct>
constexpr auto tie_fields([[maybe_unused]] Struct& value) {
  constexpr std::size_t count = field_count<std::remove_const_t<Struct>>();
  static_assert(count <= 20, "add a row below");
  if constexpr (count == 0) return std::tie();
  CUAUDIT_TIE(1, a)
  CUAUDIT_TIE(2, a, b)
  CUAUDIT_TIE(3, a, b, c)
  CUAUDIT_TIE(4, a, b, c, d)
  CUAUDIT_TIE(5, a, b, c, d, e)
  CUAUDIT_TIE(6, a, b, c, d, e, f)
  CUAUDIT_TIE(7, a, b, c, d, e, f, g)
  CUAUDIT_TIE(8, a, b, c, d, e, f, g, h)
  CUAUDIT_TIE(9, a, b, c, d, e, f, g, h, i)
  CUAUDIT_TIE(10, a, b, c, d, e, f, g, h, i, j)
  CUAUDIT_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  CUAUDIT_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
  CUAUDIT_TIE(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  CUAUDIT_TIE(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  CUAUDIT_TIE(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  CUAUDIT_TIE(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  CUAUDIT_TIE(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  CUAUDIT_TIE(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  CUAUDIT_TIE(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  CUAUDIT_TIE(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
}

#undef CUAUDIT_TIE

// Only the addresses of its fields are taken, while compiling.
template <class Struct>
union Unconstructed {
  constexpr Unconstructed() : nothing() {}
  Unconstructed(const Unconstructed&) = delete;
  Unconstructed& operator=(const Unconstructed&) = delete;
  constexpr ~Unconstructed() {}  // NOLINT(modernize-use-equals-default): that would be deleted
  char nothing;
  Struct value;
};
template <class Struct>
inline constexpr Unconstructed<Struct> unconstructed;

template <class Field>
struct FieldAddress {
  const Field* address;
};

// GCC and Clang spell the template's argument in the function's name, and it ends with the name of the field.
template <auto field>
constexpr auto field_name() {
  std::string_view name = __PRETTY_FUNCTION__;  // NOLINT(cppcoreguidelines-pro-bounds-array-to-pointer-decay)
  name = name.substr(0, name.find_last_not_of(")}]") + 1);
  return name.substr(name.find_last_of(".:") + 1);
}

template <class Struct, std::size_t index>
inline constexpr std::string_view name_at = field_name<
    FieldAddress<std::remove_cvref_t<std::tuple_element_t<index, decltype(tie_fields(unconstructed<Struct>.value))>>>{
        &std::get<index>(tie_fields(unconstructed<Struct>.value))}>();

}  // namespace fields_detail

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Parameters>
inline constexpr bool is_a<Template<Parameters...>, Template> = true;

// A field's name, as a type so that it can be used while compiling.
template <const std::string_view& text>
struct FieldName {
  static constexpr std::string_view value = text;
};

// Calls visit(name, field) for each field in turn.
template <class Struct, class Visit>
void for_each_field(Struct& value, const Visit& visit) {
  [[maybe_unused]] const auto fields = fields_detail::tie_fields(value);
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    (visit(FieldName<fields_detail::name_at<std::remove_const_t<Struct>, index>>(), std::get<index>(fields)), ...);
  }
  (std::make_index_sequence<std::tuple_size_v<decltype(fields)>>());
}

}  // namespace cuaudit
