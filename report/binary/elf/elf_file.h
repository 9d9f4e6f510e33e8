// An x86-64 executable or shared object, mapped for reading.
#pragma once

#include <gelf.h>

#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/binary/elf/extent.h"

namespace cuaudit::report {

using ByteSpan = std::span<const std::uint8_t>;

template <class Value>
std::optional<Value> read_at(ByteSpan bytes, std::size_t position) {
  if (position > bytes.size() || bytes.size() - position < sizeof(Value)) return std::nullopt;
  Value value;
  std::memcpy(&value, bytes.data() + position, sizeof value);
  return value;
}

struct Section {
  std::string_view name;
  GElf_Shdr header{};
  ByteSpan bytes;

  [[nodiscard]] bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
  [[nodiscard]] bool is_loaded() const { return (header.sh_flags & SHF_ALLOC) != 0; }
  [[nodiscard]] Extent extent() const { return {header.sh_addr, header.sh_addr + bytes.size()}; }

  // Empty if the position is outside the section or the string never ends.
  [[nodiscard]] std::string_view string_at(std::size_t position) const;
};

class ElfFile {
 public:
  // Throws std::runtime_error, with the reason, for any other kind of file.
  explicit ElfFile(const std::filesystem::path& path);
  static std::optional<ElfFile> try_open(const std::filesystem::path& path);

  [[nodiscard]] Elf* handle() const { return elf_.get(); }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::string& build_id() const { return build_id_; }
  [[nodiscard]] bool has_fixed_addresses() const { return fixed_addresses_; }

  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }

  // These give an empty section where there is none.
  [[nodiscard]] const Section& section_named(std::string_view name) const;
  [[nodiscard]] const Section& section_at(Offset address) const;
  [[nodiscard]] const Section& linked_to(const Section& section) const;

  // From the address to the end of its section.
  [[nodiscard]] ByteSpan bytes_at(Offset address) const;

 private:
  void read_sections();

  std::filesystem::path path_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::vector<Section> sections_;
  std::string build_id_;
  bool fixed_addresses_ = false;
};

}  // namespace cuaudit::report
