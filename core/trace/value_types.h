// Tells floating-point numbers from other data by the values that an instruction loads or stores.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <string_view>

#include "core/model/element.h"
#include "core/trace/record.h"

namespace cuaudit::trace {

// The 16-bit type that a kernel's name mentions; unknown if none.
Element narrow_type_in(std::string_view kernel);

class ValueTypes {
 public:
  void add(const Record& access);
  // Unknown unless the values vary and nearly all are numbers of a moderate size. Pairs of 16-bit numbers look much
  // like a float32, so wide accesses are only taken for them if the kernel's name has such a type.
  [[nodiscard]] Element element(Element named) const;

 private:
  void add_halves(const Record& access);

  std::uint32_t values_ = 0, floats_ = 0, doubles_ = 0, float16s_ = 0, bfloat16s_ = 0;
  std::uint32_t wide_accesses_ = 0, narrow_accesses_ = 0;
  std::bitset<512> low_tops_;  // the top nine bits that the lowest halves have had
  std::array<std::uint64_t, 4> distinct_{};
  bool has_double_nan_ = false;  // or infinity
};

}  // namespace cuaudit::trace
