#include "report/binary/elf/symbols.h"

namespace cuaudit::report {
namespace {

template <class Entry>
std::optional<Entry> entry_of(const Section& table, std::size_t index) {
  return read_at<Entry>(table.bytes, index * sizeof(Entry));
}

bool defines_function(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

}  // namespace

FunctionSymbols read_function_symbols(const ElfFile& file) {
  const Section& full = file.section_named(".symtab");
  const Section& table = full.bytes.empty() ? file.section_named(".dynsym") : full;
  const Section& names = file.linked_to(table);
  std::vector<FunctionSymbols::Entry> entries;
  for (std::size_t i = 0; const auto symbol = entry_of<Elf64_Sym>(table, i); i++) {
    if (!defines_function(*symbol) || symbol->st_size == 0) continue;
    entries.push_back({{symbol->st_value, symbol->st_value + symbol->st_size}, names.string_at(symbol->st_name)});
  }
  return FunctionSymbols(std::move(entries));
}

std::optional<Offset> exported_function(const ElfFile& file, std::string_view name) {
  const Section& table = file.section_named(".dynsym");
  const Section& names = file.linked_to(table);
  for (std::size_t i = 0; const auto symbol = entry_of<Elf64_Sym>(table, i); i++) {
    if (defines_function(*symbol) && names.string_at(symbol->st_name) == name) return symbol->st_value;
  }
  return std::nullopt;
}

GotSlots read_got_slots(const ElfFile& file) {
  const Section& versions = file.section_named(".gnu.version");
  GotSlots slots;
  for (const Section& section : file.sections()) {
    if (section.header.sh_type != SHT_RELA || !section.is_loaded()) continue;
    const Section& table = file.linked_to(section);
    for (std::size_t i = 0; const auto relocation = entry_of<Elf64_Rela>(section, i); i++) {
      const auto type = ELF64_R_TYPE(relocation->r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
      const auto index = ELF64_R_SYM(relocation->r_info);
      const auto symbol = entry_of<Elf64_Sym>(table, index);
      if (!symbol) continue;
      slots[relocation->r_offset] = {.name = file.linked_to(table).string_at(symbol->st_name),
                                     .body = defines_function(*symbol) ? std::optional(symbol->st_value) : std::nullopt,
                                     .versioned = entry_of<Elf64_Versym>(versions, index).value_or(0) > VER_NDX_GLOBAL};
    }
  }
  return slots;
}

}  // namespace cuaudit::report
