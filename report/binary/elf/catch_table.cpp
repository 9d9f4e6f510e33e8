#include "report/binary/elf/catch_table.h"

#include <dwarf.h>

namespace cuaudit::report {
namespace {

// Past the end, it gives zeros.
class Cursor {
 public:
  explicit Cursor(ByteSpan bytes) : bytes_(bytes) {}

  template <class Value>
  Value fixed() {
    position_ += sizeof(Value);
    return read_at<Value>(bytes_, position_ - sizeof(Value)).value_or(0);
  }

  std::uint64_t number(std::uint8_t encoding = DW_EH_PE_uleb128) {
    if (encoding == DW_EH_PE_udata4) return fixed<std::uint32_t>();
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed<std::uint8_t>();
      value |= byte % 128 << shift;
      if (byte < 128) break;
    }
    return value;
  }

  // Keeps only the next `size` bytes.
  void limit(std::uint64_t size) {
    if (!at_end()) bytes_ = bytes_.first(position_ + std::min(size, bytes_.size() - position_));
  }
  [[nodiscard]] bool at_end() const { return position_ >= bytes_.size(); }

 private:
  ByteSpan bytes_;
  std::size_t position_ = 0;
};

}  // namespace

std::optional<Offset> catch_in(ByteSpan table, Offset call) {
  Cursor in(table);
  if (in.fixed<std::uint8_t>() != DW_EH_PE_omit) return std::nullopt;  // the pads lie in another function
  if (in.fixed<std::uint8_t>() != DW_EH_PE_omit) in.number();          // where the types are
  const auto encoding = in.fixed<std::uint8_t>();
  if (encoding != DW_EH_PE_uleb128 && encoding != DW_EH_PE_udata4) return std::nullopt;
  for (in.limit(in.number()); !in.at_end();) {
    const Offset begin = in.number(encoding);
    const Offset size = in.number(encoding);
    const Offset pad = in.number(encoding);
    const bool catches = in.number() != 0;
    if (Extent{begin, begin + size}.contains(call)) return pad != 0 && catches ? std::optional(pad) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace cuaudit::report
