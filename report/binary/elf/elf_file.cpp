#include "report/binary/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include <stdexcept>
#include <system_error>

#include "core/model/format.h"

namespace cuaudit::report {
namespace {

constexpr Section no_section;

[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view reason) {
  throw std::runtime_error(formatted("{}: {}", path.string(), reason));
}

Elf* map_file(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) refuse(path, error ? error.message() : "not a regular file");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse(path, std::generic_category().message(errno));
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
  elf_cntl(elf, ELF_C_FDREAD);  // frees the descriptor: a report may hold more modules than the limit on open files
  close(descriptor);
  return elf;
}

std::string build_id_of(Elf* elf) {
  const void* bits = nullptr;
  const auto size = std::max<ssize_t>(dwelf_elf_gnu_build_id(elf, &bits), 0);
  std::string text;
  for (const auto byte : ByteSpan(static_cast<const std::uint8_t*>(bits), static_cast<std::size_t>(size))) {
    text += formatted("{:02x}", byte);
  }
  return text;
}

}  // namespace

std::string_view Section::string_at(std::size_t position) const {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const auto end = text.find('\0', position);
  return end == std::string_view::npos ? std::string_view() : text.substr(position, end - position);
}

ElfFile::ElfFile(const std::filesystem::path& path) : path_(path), elf_(map_file(path), elf_end) {
  GElf_Ehdr header;
  if (gelf_getehdr(handle(), &header) == nullptr) refuse(path, "not an ELF executable or shared object");
  if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    refuse(path, "built for another architecture; only x86-64 is supported");
  }
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
    refuse(path, "not an executable or shared object; link it first");
  }
  fixed_addresses_ = header.e_type == ET_EXEC;
  build_id_ = build_id_of(handle());
  read_sections();
}

std::optional<ElfFile> ElfFile::try_open(const std::filesystem::path& path) {
  try {
    return ElfFile(path);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void ElfFile::read_sections() {
  std::size_t size = 0;
  const auto* start = reinterpret_cast<const std::uint8_t*>(elf_rawfile(handle(), &size));
  sections_.emplace_back();  // so that positions equal ELF's section numbers
  for (Elf_Scn* raw = elf_nextscn(handle(), nullptr); raw != nullptr; raw = elf_nextscn(handle(), raw)) {
    Section& section = sections_.emplace_back();
    const GElf_Shdr* header = gelf_getshdr(raw, &section.header);
    if (header == nullptr || header->sh_type == SHT_NOBITS) continue;
    if (header->sh_offset > size || header->sh_size > size - header->sh_offset) continue;
    section.bytes = {start + header->sh_offset, header->sh_size};
  }
  std::size_t names = 0;
  if (elf_getshdrstrndx(handle(), &names) != 0 || names >= sections_.size()) return;
  for (Section& section : sections_) section.name = sections_[names].string_at(section.header.sh_name);
}

const Section& ElfFile::section_named(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? no_section : *found;
}

const Section& ElfFile::section_at(Offset address) const {
  const auto found = std::ranges::find_if(
      sections_, [&](const Section& section) { return section.is_loaded() && section.extent().contains(address); });
  return found == sections_.end() ? no_section : *found;
}

const Section& ElfFile::linked_to(const Section& section) const {
  return section.header.sh_link < sections_.size() ? sections_[section.header.sh_link] : no_section;
}

ByteSpan ElfFile::bytes_at(Offset address) const {
  const Section& section = section_at(address);
  return section.bytes.empty() ? ByteSpan() : section.bytes.subspan(address - section.header.sh_addr);
}

}  // namespace cuaudit::report
