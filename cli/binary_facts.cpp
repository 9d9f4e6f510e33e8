#include "cli/binary_facts.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include "core/platform/cuda_modules.h"

namespace cuaudit::cli {
namespace {

using platform::ByteSpan;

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
    while (!bytes.empty() && bytes.front() == 0) bytes = bytes.subspan(1);  // the linker's padding
  }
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

BinaryFacts read_binary_facts(const platform::ElfFile& file) {
  const auto has = [&](std::string_view section) { return !file.section_named(section).name.empty(); };
  BinaryFacts facts{.static_runtime = platform::has_static_runtime(file),
                    .has_symbols = has(".symtab"),
                    .has_lines = has(".debug_line") || has(".gnu_debuglink"),
                    .code = parse_fatbins(file.section_named(".nv_fatbin").bytes)};
  for (const std::string_view library : file.needed_libraries()) {
    facts.dynamic = true;
    if (platform::library_name(library) == "cudart") facts.shared_runtime = library;
    facts.links_driver |= platform::library_name(library) == "cuda";
  }
  file.for_each_symbol(file.section_named(".dynsym"), [&](std::string_view name, const Elf64_Sym& /*symbol*/) {
    facts.offloads |= name.starts_with("GOMP_offload_register") || name == "__tgt_register_lib" ||
                      name.starts_with("__pgi_uacc_cuda");
  });
  return facts;
}

}  // namespace cuaudit::cli
