#include "core/trace/value_types.h"

namespace cuaudit::trace {
namespace {

constexpr std::uint64_t double_nan = 0x7FF8000000000000;
constexpr std::uint64_t double_infinity = 0x7FF0000000000000;

// From 2^-48 to 2^48, which under two fifths of all bit patterns are.
bool is_moderate_float(std::uint32_t bits) {
  const std::uint32_t exponent = bits >> 23U & 0xFFU;
  return exponent >= 127 - 48 && exponent <= 127 + 48;
}

bool is_moderate_double(std::uint64_t bits) {
  const std::uint64_t exponent = bits >> 52U & 0x7FFU;
  return exponent >= 1023 - 128 && exponent <= 1023 + 128;
}

// As arithmetic on a GPU gives them.
bool is_computed_nan(std::uint64_t bits) {
  return static_cast<std::uint32_t>(bits) == 0x7FFFFFFF || bits << 1U == double_nan << 1U;
}

}  // namespace

Element narrow_type_in(std::string_view kernel) {
  const auto has = [&](std::string_view part) { return kernel.find(part) != std::string_view::npos; };
  if (has("BFloat16") || has("bfloat16") || has("bf16")) return Element::bfloat16;
  return has("::Half") || has("__half") || has("half_t") || has("f16") || has("fp16") || has("float16")
             ? Element::float16
             : Element::unknown;
}

void ValueTypes::add_halves(const Record& access) {
  bool are_float16 = true;
  bool are_bfloat16 = true;
  for (std::uint64_t rest = access.value; rest != 0; rest >>= 16U) {
    const std::uint64_t magnitude = rest & 0x7FFFU;
    if (magnitude < 0x80 || magnitude > 0x7F80) continue;
    are_float16 &= magnitude < 0x6800;                          // 2^11
    are_bfloat16 &= magnitude >= 0x2000 && magnitude < 0x4F80;  // 2^-63 to 2^32
  }
  float16s_ += are_float16 ? 1 : 0;
  bfloat16s_ += are_bfloat16 ? 1 : 0;
  low_tops_.set(access.value >> 7U & 0x1FFU);
}

void ValueTypes::add(const Record& access) {
  const std::uint64_t value = access.value;
  (access.size == 2 ? narrow_accesses_ : wide_accesses_)++;
  has_double_nan_ |= access.size == 8 && (value << 1U == double_nan << 1U || value << 1U == double_infinity << 1U);
  if (value == 0 || access.size < 2 || is_computed_nan(value) || value << 1U == double_infinity << 1U) return;
  values_++;
  add_halves(access);
  const auto high = static_cast<std::uint32_t>(value >> 32U);
  const bool are_floats =
      is_moderate_float(static_cast<std::uint32_t>(value)) && (high == 0 || is_moderate_float(high));
  floats_ += are_floats ? 1 : 0;
  doubles_ += access.size >= 8 && is_moderate_double(value) ? 1U : 0U;
  if (distinct_.back() == 0 && std::ranges::count(distinct_, value) == 0) *std::ranges::find(distinct_, 0) = value;
}

Element ValueTypes::element(Element named) const {
  constexpr std::uint32_t fewest = 16;
  const auto nearly_all = [&](std::uint32_t count) { return count >= values_ - values_ / 16; };
  const bool is_narrow = narrow_accesses_ > wide_accesses_;
  if (is_narrow && named != Element::unknown) return named;
  // No common integer has those bits, whereas the NaN of a float is INT_MAX.
  if (has_double_nan_ && nearly_all(doubles_)) return Element::float64;
  if (values_ < fewest || distinct_.back() == 0) return Element::unknown;
  // Small integers pass for float16, and the low halves of whole numbers in float32 have few values.
  if (is_narrow) return nearly_all(bfloat16s_) && low_tops_.count() >= 4 ? Element::bfloat16 : Element::unknown;
  if (named != Element::unknown) {
    const bool are_pairs = nearly_all(named == Element::bfloat16 ? bfloat16s_ : float16s_);
    if (are_pairs) return low_tops_.count() >= 8 && values_ >= 4 * fewest ? named : Element::unknown;
  }
  if (nearly_all(floats_)) return Element::float32;
  return nearly_all(doubles_) ? Element::float64 : Element::unknown;
}

}  // namespace cuaudit::trace
