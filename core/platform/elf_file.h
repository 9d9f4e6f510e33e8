// An x86-64 executable or shared object, mapped for reading. It needs no library, so the audited process can use it.
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuaudit::platform {

using ByteSpan = std::span<const std::uint8_t>;

template <class Value>
std::optional<Value> read_at(ByteSpan bytes, std::size_t position) {
  if (position > bytes.size() || bytes.size() - position < sizeof(Value)) return std::nullopt;
  Value value;
  std::memcpy(&value, bytes.data() + position, sizeof value);
  return value;
}

// In hexadecimal. Empty if these notes hold none.
std::string build_id_in(ByteSpan notes);

struct Section {
  std::string_view name;
  Elf64_Shdr header{};
  ByteSpan bytes;

  [[nodiscard]] bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
  [[nodiscard]] bool is_loaded() const { return (header.sh_flags & SHF_ALLOC) != 0; }
  [[nodiscard]] std::string_view text() const { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

  // Empty if the position is outside the section or the string never ends.
  [[nodiscard]] std::string_view string_at(std::size_t position) const;

  template <class Entry>
  [[nodiscard]] std::optional<Entry> entry(std::size_t index) const {
    return read_at<Entry>(bytes, index * sizeof(Entry));
  }
};

// Of a 64-bit ELF image for any processor, a GPU's too. None for anything else.
std::vector<Section> sections_in(ByteSpan image);

struct Relocation {
  std::uint64_t offset = 0;
  std::optional<Elf64_Sym> symbol;
  std::optional<std::uint64_t> addend;  // if it has none, the addend is stored at the offset
};

// None unless the section is a table of them, whose symbols and target are among the sections.
std::vector<Relocation> relocations_in(const Section& table, std::span<const Section> sections);

constexpr bool defines_function(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

class ElfFile {
 public:
  // These throw std::runtime_error, with the reason, for any other kind of file.
  explicit ElfFile(const std::filesystem::path& path) : ElfFile(path, path) {}
  ElfFile(std::filesystem::path name, const std::filesystem::path& path);  // which goes by that name
  ElfFile(std::filesystem::path path, ByteSpan image);                     // which must outlive this object

  static std::optional<ElfFile> try_open(const std::filesystem::path& path) { return try_open(path, path); }
  static std::optional<ElfFile> try_open(const std::filesystem::path& name, const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::filesystem::path& source() const { return source_; }  // where it can be opened again
  [[nodiscard]] const std::string& build_id() const { return build_id_; }
  [[nodiscard]] bool has_fixed_addresses() const { return fixed_addresses_; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }

  // These give an empty section where there is none.
  [[nodiscard]] const Section& section_named(std::string_view name) const;
  [[nodiscard]] const Section& section_at(std::uint64_t address) const;
  [[nodiscard]] const Section& linked_to(const Section& section) const;

  // From the address to the end of its section.
  [[nodiscard]] ByteSpan bytes_at(std::uint64_t address) const;

  [[nodiscard]] std::vector<std::string_view> needed_libraries() const;

  // Calls `visit(name, symbol)` for each entry of a symbol table.
  template <class Visit>
  void for_each_symbol(const Section& table, const Visit& visit) const {
    const Section& names = linked_to(table);
    for (std::size_t i = 0; const auto symbol = table.entry<Elf64_Sym>(i); i++)
      visit(names.string_at(symbol->st_name), *symbol);
  }

 private:
  void read(ByteSpan image);

  std::filesystem::path path_, source_;
  std::shared_ptr<void> mapping_;
  std::vector<Section> sections_;
  std::string build_id_;
  bool fixed_addresses_ = false;
};

}  // namespace cuaudit::platform
