#include "interpose/elf_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

namespace cuaudit::interpose {
namespace {

class ElfFile {
 public:
  explicit ElfFile(const char* file) {
    const int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    const auto size = static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END));
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (start != MAP_FAILED) bytes_ = {static_cast<char*>(start), size};
  }
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile() {
    if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
  }

  // Calls `visit(name, symbol)` for each symbol of the tables of that type.
  template <class Visit>
  void for_each_symbol(Elf64_Word type, const Visit& visit) const {
    const auto header = items<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr));
    if (header.empty()) return;
    const auto sections = items<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr& table : sections) {
      if (table.sh_type != type || table.sh_link >= sections.size()) continue;
      const auto names = items<char>(sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
      if (names.empty() || names.back() != '\0') continue;
      for (const Elf64_Sym& symbol : items<Elf64_Sym>(table.sh_offset, table.sh_size)) {
        if (symbol.st_name < names.size()) visit(&names[symbol.st_name], symbol);
      }
    }
  }

  [[nodiscard]] bool contains(std::string_view text) const {
    return memmem(bytes_.data(), bytes_.size(), text.data(), text.size()) != nullptr;
  }

 private:
  template <class Item>
  [[nodiscard]] std::span<const Item> items(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset || offset % alignof(Item) != 0) return {};
    return {reinterpret_cast<const Item*>(bytes_.data() + offset), size / sizeof(Item)};
  }

  std::span<char> bytes_;
};

// Every static runtime imports these, which few other programs do. It spares most processes a walk over all symbols.
bool may_hold_runtime(const ElfFile& file) {
  int found = 0;
  file.for_each_symbol(SHT_DYNSYM, [&](const char* name, const Elf64_Sym& symbol) {
    if (symbol.st_shndx != SHN_UNDEF) return;
    for (const char* wanted : {"dlopen", "shm_unlink", "mkfifo", "shmget"})
      found += std::strcmp(name, wanted) == 0 ? 1 : 0;
  });
  return found >= 4;
}

}  // namespace

std::optional<FunctionOffsets> find_static_runtime(const char* file) {
  const ElfFile elf(file);
  if (!may_hold_runtime(elf)) return std::nullopt;
  FunctionOffsets functions;
  elf.for_each_symbol(SHT_SYMTAB, [&](const char* name, const Elf64_Sym& symbol) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) return;
    if (std::strncmp(name, "cuda", 4) == 0 || std::strncmp(name, "__cuda", 6) == 0)
      functions.emplace(name, symbol.st_value);
  });
  if (functions.contains("__cudaRegisterFatBinary")) return functions;
  return elf.contains("cudaErrorInsufficientDriver") ? std::optional(FunctionOffsets{}) : std::nullopt;
}

}  // namespace cuaudit::interpose
