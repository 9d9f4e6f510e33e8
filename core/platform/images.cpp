#include "core/platform/images.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace cuaudit::platform {
namespace {

// 0 if there is none.
std::uint64_t dynamic_value(const Image& image, std::int64_t tag) {
  const auto segment = std::ranges::find(image.segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (segment == image.segments.end()) return 0;
  const auto* entry = as_pointer<const Elf64_Dyn*>(Address{image.bias + segment->p_vaddr});
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;  // NOLINT(cppcoreguidelines-pro-type-union-access)
}

// The loader adds the bias to these only where the dynamic section is writable.
template <class Entry>
Entry* dynamic_table(const Image& image, std::int64_t tag) {
  const std::uint64_t value = dynamic_value(image, tag);
  return as_pointer<Entry*>(Address{value != 0 && value < image.bias ? value + image.bias : value});
}

Range range_of(const Image& image, const Elf64_Phdr& segment) {
  return {Address{image.bias + segment.p_vaddr}, segment.p_memsz};
}

std::span<const Elf64_Phdr> segments_at(Address start) {
  const auto& header = *as_pointer<const Elf64_Ehdr*>(start);
  if (std::memcmp(&header, ELFMAG, SELFMAG) != 0) return {};
  return {as_pointer<const Elf64_Phdr*>(start + header.e_phoff), header.e_phnum};
}

Address page_of(Address address) { return Address{raw(address) / page_size * page_size}; }

int protection_at(const Image& image, Address address) {
  int protection = PROT_NONE;
  for (const Elf64_Phdr& segment : image.segments) {
    const Range range = range_of(image, segment);
    if (segment.p_type == PT_GNU_RELRO && address >= page_of(range.begin) && address < page_of(range.end()))
      return PROT_READ;
    if (segment.p_type != PT_LOAD || !range.contains(address)) continue;
    protection =
        PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  return protection;
}

}  // namespace

Range Image::extent() const {
  Address begin{UINT64_MAX};
  Address end{};
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    begin = std::min(begin, range_of(*this, segment).begin);
    end = std::max(end, range_of(*this, segment).end());
  }
  return begin < end ? Range{begin, end - begin} : Range{};
}

// Only the hash tables tell how many there are.
std::span<Elf64_Sym> Image::exported_symbols() const {
  auto* symbols = dynamic_table<Elf64_Sym>(*this, DT_SYMTAB);
  if (const auto* table = dynamic_table<const std::uint32_t>(*this, DT_GNU_HASH)) {
    const std::uint32_t first = table[1];
    const std::span buckets(table + 4 + std::size_t{2} * table[2], table[0]);
    const std::uint32_t* chains = buckets.data() + buckets.size();
    std::uint32_t last = buckets.empty() ? 0 : std::ranges::max(buckets);
    if (last < first) return {};
    while ((chains[last - first] & 1U) == 0) last++;
    return {symbols + first, last - first + 1};
  }
  const auto* table = dynamic_table<const std::uint32_t>(*this, DT_HASH);
  return {symbols, table != nullptr ? table[1] : 0};
}

const char* Image::symbol_names() const { return dynamic_table<const char>(*this, DT_STRTAB); }

std::vector<Address*> Image::symbol_slots() const {
  std::vector<Address*> slots;
  const auto add = [&](std::int64_t table, std::int64_t size, std::size_t skipped) {
    const std::span all(dynamic_table<const Elf64_Rela>(*this, table), dynamic_value(*this, size) / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : all.subspan(std::min(skipped, all.size()))) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      const bool names_symbol = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
      if (names_symbol && relocation.r_offset % sizeof(Address) == 0)
        slots.push_back(as_pointer<Address*>(Address{bias + relocation.r_offset}));
    }
  };
  add(DT_RELA, DT_RELASZ, dynamic_value(*this, DT_RELACOUNT));
  add(DT_JMPREL, DT_PLTRELSZ, 0);
  return slots;
}

bool Image::write_to(Range range, FunctionRef<void()> write) const {
  const int protection = protection_at(*this, range.begin);
  const bool read_only = (protection & PROT_WRITE) == 0;
  const Address first = page_of(range.begin);
  if (read_only && mprotect(as_pointer(first), range.end() - first, protection | PROT_WRITE) != 0) return false;
  write();
  if (read_only) mprotect(as_pointer(first), range.end() - first, protection);
  return true;
}

std::vector<Image> loaded_images() {
  std::vector<Image> images;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* list) {
        auto& found = *static_cast<std::vector<Image>*>(list);
        // The program comes first. glibc 2.17 leaves the vDSO without a name too.
        const char* path = *module->dlpi_name == 0 && !found.empty() ? "linux-vdso.so.1" : module->dlpi_name;
        found.push_back({path, module->dlpi_addr, {module->dlpi_phdr, module->dlpi_phnum}});
        return 0;
      },
      &images);
  return images;
}

namespace {

// As glibc 2.35 declares it.
struct FoundObject {
  std::uint64_t flags;
  Address start, end;
  const link_map* map;
  std::array<std::uint64_t, 8> rest;
};

auto object_finder() {
  static const auto find = reinterpret_cast<int (*)(void*, FoundObject*)>(dlsym(RTLD_DEFAULT, "_dl_find_object"));
  return find;
}

}  // namespace

bool finds_images_without_a_lock() { return object_finder() != nullptr; }

std::optional<Image> image_at(Address address) {
  const auto find = object_finder();
  if (find == nullptr) {
    const std::vector<Image> images = loaded_images();
    const auto found = std::ranges::find_if(images, [&](const Image& each) { return each.extent().contains(address); });
    return found != images.end() ? std::optional(*found) : std::nullopt;
  }
  FoundObject found{};
  if (find(as_pointer(address), &found) != 0) return std::nullopt;
  const std::string_view path = found.map->l_name;
  return Image{path, found.map->l_addr, path.empty() ? program_segments() : segments_at(found.start)};
}

std::span<const Elf64_Phdr> program_segments() {
  return {as_pointer<const Elf64_Phdr*>(Address{getauxval(AT_PHDR)}), getauxval(AT_PHNUM)};
}

std::uint64_t images_added() {
  std::uint64_t added = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* count) {
        *static_cast<std::uint64_t*>(count) = module->dlpi_adds;
        return 1;
      },
      &added);
  return added;
}

}  // namespace cuaudit::platform
