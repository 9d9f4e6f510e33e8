// What .eh_frame tells about code, which survives stripping: where functions lie, how their frames are addressed and
// where they catch exceptions.
#pragma once

#include <elfutils/libdw.h>

#include "report/binary/elf/libelf_file.h"
#include "report/binary/x86/program.h"

namespace cuaudit::report {

class UnwindTable {
 public:
  explicit UnwindTable(const ElfFile& file);

  [[nodiscard]] std::optional<Extent> function_at(Offset address) const;
  [[nodiscard]] std::optional<StackSlot> frame_at(Offset address) const;
  [[nodiscard]] std::optional<Offset> catch_for(Offset call) const;

 private:
  struct Function {
    Extent extent;
    Offset description;  // its entry in .eh_frame
  };

  [[nodiscard]] std::optional<Function> find(Offset address) const;

  const ElfFile& file_;
  LibelfFile elf_;
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> cfi_;
};

}  // namespace cuaudit::report
