#include "core/platform/elf_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "core/model/format.h"

namespace cuaudit::platform {
namespace {

constexpr Section no_section;
constexpr const char* not_elf = "not an ELF executable or shared object";

[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view reason) {
  throw std::runtime_error(formatted("{}: {}", path.string(), reason));
}

ByteSpan part_of(ByteSpan bytes, std::uint64_t offset, std::uint64_t size) {
  return offset > bytes.size() || size > bytes.size() - offset ? ByteSpan() : bytes.subspan(offset, size);
}

}  // namespace

std::string build_id_in(ByteSpan notes) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (std::size_t at = 0; const auto note = read_at<Elf64_Nhdr>(notes, at);) {
    at += sizeof(Elf64_Nhdr) + padded(note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU")
      return hexadecimal(part_of(notes, at, note->n_descsz));
    at += padded(note->n_descsz);
  }
  return {};
}

std::string_view Section::string_at(std::size_t position) const {
  const auto end = text().find('\0', position);
  return end == std::string_view::npos ? std::string_view() : text().substr(position, end - position);
}

std::vector<Section> sections_in(ByteSpan image) {
  const auto header = read_at<Elf64_Ehdr>(image, 0);
  if (!header || std::memcmp(image.data(), ELFMAG, SELFMAG) != 0) return {};
  std::vector<Section> sections;
  const Section table{.bytes = part_of(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr))};
  for (std::size_t i = 0; const auto entry = table.entry<Elf64_Shdr>(i); i++) {
    const bool stored = entry->sh_type != SHT_NOBITS && entry->sh_type != SHT_NULL;
    sections.push_back(
        {.header = *entry, .bytes = stored ? part_of(image, entry->sh_offset, entry->sh_size) : ByteSpan()});
  }
  const Section& names = header->e_shstrndx < sections.size() ? sections[header->e_shstrndx] : no_section;
  for (Section& section : sections) section.name = names.string_at(section.header.sh_name);
  return sections;
}

std::vector<Relocation> relocations_in(const Section& table, std::span<const Section> sections) {
  const Elf64_Shdr& header = table.header;
  const bool has_addends = header.sh_type == SHT_RELA;
  if ((!has_addends && header.sh_type != SHT_REL) || std::max(header.sh_link, header.sh_info) >= sections.size())
    return {};
  std::vector<Relocation> relocations;
  const std::size_t step = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  for (std::size_t at = 0; const auto entry = read_at<Elf64_Rel>(part_of(table.bytes, at, step), 0); at += step) {
    relocations.push_back({entry->r_offset, sections[header.sh_link].entry<Elf64_Sym>(ELF64_R_SYM(entry->r_info)),
                           has_addends ? read_at<std::uint64_t>(table.bytes, at + sizeof(Elf64_Rel)) : std::nullopt});
  }
  return relocations;
}

ElfFile::ElfFile(std::filesystem::path name, const std::filesystem::path& path)
    : path_(std::move(name)), source_(path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) refuse(path, error ? error.message() : "not a regular file");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse(path, std::generic_category().message(errno));
  const auto size = static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END));
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (start == MAP_FAILED) refuse(path, not_elf);
  mapping_ = {start, [size](void* mapped) { munmap(mapped, size); }};
  read({static_cast<const std::uint8_t*>(start), size});
}

ElfFile::ElfFile(std::filesystem::path path, ByteSpan image) : path_(std::move(path)), source_(path_) { read(image); }

std::optional<ElfFile> ElfFile::try_open(const std::filesystem::path& name, const std::filesystem::path& path) {
  try {
    return ElfFile(name, path);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void ElfFile::read(ByteSpan image) {
  const auto header = read_at<Elf64_Ehdr>(image, 0);
  if (!header || std::memcmp(image.data(), ELFMAG, SELFMAG) != 0) refuse(path_, not_elf);
  if (header->e_machine != EM_X86_64 || header->e_ident[EI_CLASS] != ELFCLASS64) {
    refuse(path_, "built for another architecture; only x86-64 is supported");
  }
  if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
    refuse(path_, "not an executable or shared object; link it first");
  fixed_addresses_ = header->e_type == ET_EXEC;

  sections_ = sections_in(image);
  for (const Section& section : sections_) {
    if (section.header.sh_type == SHT_NOTE && build_id_.empty()) build_id_ = build_id_in(section.bytes);
  }
}

const Section& ElfFile::section_named(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? no_section : *found;
}

const Section& ElfFile::section_at(std::uint64_t address) const {
  const auto found = std::ranges::find_if(sections_, [&](const Section& section) {
    return section.is_loaded() && address - section.header.sh_addr < section.bytes.size();
  });
  return found == sections_.end() ? no_section : *found;
}

const Section& ElfFile::linked_to(const Section& section) const {
  return section.header.sh_link < sections_.size() ? sections_[section.header.sh_link] : no_section;
}

ByteSpan ElfFile::bytes_at(std::uint64_t address) const {
  const Section& section = section_at(address);
  return section.bytes.empty() ? ByteSpan() : section.bytes.subspan(address - section.header.sh_addr);
}

std::vector<std::string_view> ElfFile::needed_libraries() const {
  const Section& dynamic = section_named(".dynamic");
  std::vector<std::string_view> names;
  for (std::size_t i = 0; const auto entry = dynamic.entry<Elf64_Dyn>(i); i++) {
    if (entry->d_tag == DT_NEEDED) names.push_back(linked_to(dynamic).string_at(entry->d_un.d_val));
  }
  return names;
}

}  // namespace cuaudit::platform
