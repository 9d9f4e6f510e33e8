// What DWARF tells about an address. Only the compilation units that are asked about get indexed.
#pragma once

#include <elfutils/libdw.h>

#include <map>

#include "report/binary/elf/libelf_file.h"
#include "report/binary/x86/program.h"

namespace cuaudit::report {

struct SourceScope {
  std::string symbol;  // the linkage name where there is one, or else the bare name
  std::string file;
  int line = 0;
};

class DebugInfo {
 public:
  explicit DebugInfo(const ElfFile& file);

  // Inlined functions first, and last the one that holds the code. Empty without debug information.
  std::vector<SourceScope> scopes_at(Offset address);

  // Whether the function around the address returns anything in rax.
  std::optional<bool> returns_in_rax(Offset address);

  // `frame` is the CFA at that address.
  bool is_whole_variable(Offset address, StackSlot slot, StackSlot frame);

 private:
  using DieMap = ExtentMap<Dwarf_Die>;

  // The function around the address, then the blocks and inlined calls that lead to it.
  std::vector<Dwarf_Die> nest_at(Offset address);

  LibelfFile elf_;
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
  DieMap units_;
  std::map<Dwarf_Off, DieMap> functions_;
};

}  // namespace cuaudit::report
