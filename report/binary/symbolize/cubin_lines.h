// The source lines of a cubin's instructions.
#pragma once

#include <elfutils/libdw.h>

#include <map>

#include "core/model/site.h"
#include "report/binary/elf/libelf_file.h"

namespace cuaudit::report {

class CubinLines {
 public:
  explicit CubinLines(std::vector<std::uint8_t> cubin);

  // Inlined functions first, and last the one that holds the code. `offset` is within the section .text.SYMBOL.
  // Without a line table there is one frame, which has no file.
  [[nodiscard]] std::vector<Frame> frames_at(std::string_view symbol, std::uint64_t offset) const;

 private:
  struct Position {
    const char* file = nullptr;
    int line = 0;
    std::optional<std::size_t> call;  // in `calls_`, if the code is inlined
  };
  struct InlinedCall {
    const char* symbol;
    Position site;  // its call comes earlier in `calls_`
  };
  using Rows = std::vector<ExtentMap<Position>::Entry>;
  using SequenceStarts = std::map<Offset, Offset>;

  SequenceStarts relocate(const std::vector<Section>& sections);
  void read_line_table(Dwarf_Lines* table, std::size_t count, const SequenceStarts& starts, Rows& rows);
  void read_inlined_calls(Dwarf_Die unit, Rows& rows);

  // All strings point into these three.
  std::vector<std::uint8_t> cubin_;
  LibelfFile elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};

  // Every section of a cubin starts at 0, so an address here has the section's index in its upper half.
  std::map<std::string_view, Offset> sections_;
  ExtentMap<std::string_view> inner_functions_;
  ExtentMap<Position> rows_;
  std::vector<InlinedCall> calls_;
};

}  // namespace cuaudit::report
