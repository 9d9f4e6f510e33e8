#include "cli/binary_facts.h"

#include <gelf.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>

namespace cuaudit::cli {
namespace {

using ByteSpan = std::span<const std::byte>;

// NVIDIA does not document these two layouts. Only the leading fields that are needed appear here.
struct FatbinHeader {
  static constexpr std::uint32_t expected_magic = 0xba55ed50;

  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t body_size;
};

struct ImageHeader {
  enum class Kind : std::uint16_t { ptx = 1, machine_code = 2 };

  Kind kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t body_size;
  std::uint64_t compression;
  std::uint32_t code_version;
  std::int32_t architecture;
};

// Calls `visit` with each header of a run of header-and-body records, and that record's body.
template <class Header, class Visit>
void for_each_record(ByteSpan bytes, Visit visit) {
  while (bytes.size() >= sizeof(Header)) {
    Header header{};
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.header_size < sizeof header || header.header_size > bytes.size() ||
        header.body_size > bytes.size() - header.header_size) {
      return;
    }
    visit(header, bytes.subspan(header.header_size, header.body_size));
    bytes = bytes.subspan(header.header_size + header.body_size);
    while (!bytes.empty() && bytes.front() == std::byte{0}) bytes = bytes.subspan(1);  // the linker's padding
  }
}

ByteSpan contents(Elf_Scn* section) {
  const Elf_Data* data = elf_getdata(section, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const std::byte*>(data->d_buf), data->d_size};
}

std::string_view string_at(Elf* elf, std::size_t table, std::size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text != nullptr ? text : "";
}

void read_needed(BinaryFacts& facts, Elf* elf, Elf_Scn* section, std::size_t strings) {
  GElf_Dyn entry{};
  for (int i = 0; gelf_getdyn(elf_getdata(section, nullptr), i, &entry) != nullptr; i++) {
    if (entry.d_tag != DT_NEEDED) continue;
    const std::string_view name = string_at(elf, strings, entry.d_un.d_val);
    facts.dynamic = true;
    if (name.starts_with("libcudart")) facts.shared_runtime = name;
    facts.links_driver |= name.starts_with("libcuda.so");
  }
}

// The runtime's table of error names survives stripping.
bool holds_runtime(ByteSpan constants) {
  const std::string_view text(reinterpret_cast<const char*>(constants.data()), constants.size());
  return text.find("cudaErrorCudartUnloading") != std::string_view::npos &&
         text.find("libcuda.so.1") != std::string_view::npos;
}

}  // namespace

bool DeviceCode::runs_on(int architecture) const {
  const auto fits = [&](int built) { return built <= architecture && built / 10 == architecture / 10; };
  return std::any_of(machine_code.begin(), machine_code.end(), fits) || (!ptx.empty() && *ptx.begin() <= architecture);
}

DeviceCode parse_fatbins(ByteSpan section) {
  DeviceCode code;
  for_each_record<FatbinHeader>(section, [&](const FatbinHeader& fatbin, ByteSpan images) {
    if (fatbin.magic != FatbinHeader::expected_magic) return;
    for_each_record<ImageHeader>(images, [&](const ImageHeader& image, ByteSpan /*body*/) {
      if (image.kind == ImageHeader::Kind::ptx) code.ptx.insert(image.architecture);
      if (image.kind == ImageHeader::Kind::machine_code) code.machine_code.insert(image.architecture);
    });
  });
  return code;
}

BinaryFacts read_binary_facts(const std::filesystem::path& file) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.c_str(), "rbe"), close);
  if (!stream) throw std::system_error(errno, std::generic_category(), file.string());
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(fileno(stream.get()), ELF_C_READ_MMAP, nullptr),
                                                     elf_end);
  GElf_Ehdr header{};
  std::size_t names = 0;
  if (gelf_getehdr(elf.get(), &header) == nullptr || header.e_machine != EM_X86_64 ||
      elf_getshdrstrndx(elf.get(), &names) != 0) {
    throw std::runtime_error(file.string() + " is not an x86-64 ELF file");
  }
  BinaryFacts facts;
  for (Elf_Scn* section = elf_nextscn(elf.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf.get(), section)) {
    GElf_Shdr about{};
    if (gelf_getshdr(section, &about) == nullptr) continue;
    const std::string_view name = string_at(elf.get(), names, about.sh_name);
    if (about.sh_type == SHT_DYNAMIC) read_needed(facts, elf.get(), section, about.sh_link);
    if (name == ".nv_fatbin") facts.code = parse_fatbins(contents(section));
    if (name == ".rodata") facts.static_runtime = holds_runtime(contents(section));
    facts.has_symbols |= about.sh_type == SHT_SYMTAB;
    facts.has_lines |= name == ".debug_line" || name == ".gnu_debuglink";
  }
  return facts;
}

}  // namespace cuaudit::cli
