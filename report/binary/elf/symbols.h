// The names in an ELF file: of its functions, and of what its GOT slots point to.
#pragma once

#include <map>

#include "report/binary/elf/libelf_file.h"
#include "report/binary/x86/program.h"

namespace cuaudit::report {

using FunctionSymbols = ExtentMap<std::string_view>;

// From the full symbol table, or the dynamic one of a stripped file.
FunctionSymbols read_function_symbols(const ElfFile& file);

std::optional<Offset> exported_function(const ElfFile& file, std::string_view name);

using GotSlots = std::map<Offset, Callee>;

GotSlots read_got_slots(const ElfFile& file);

}  // namespace cuaudit::report
