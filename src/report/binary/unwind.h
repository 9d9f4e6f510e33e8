// What .eh_frame tells about code, which survives stripping: where functions lie and how their frames are addressed.
#pragma once

#include <elfutils/libdw.h>

#include "report/binary/elf_file.h"
#include "report/binary/program.h"

namespace cuaudit::report {

class UnwindTable {
 public:
  explicit UnwindTable(const ElfFile& file);

  [[nodiscard]] std::optional<Extent> function_at(Offset address) const;
  [[nodiscard]] std::optional<StackSlot> frame_at(Offset address) const;

 private:
  const ElfFile& file_;
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> cfi_;
};

}  // namespace cuaudit::report
