// Any bytes are either an ELF file that can be examined or a clear refusal.
#include <stdexcept>

#include <algorithm>
#include "cli/binary_facts.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cuaudit;
  cli::parse_fatbins({data, size});
  platform::build_id_in({data, size});

  // A valid start, which the fuzzer would take long to find.
  std::vector<std::uint8_t> image(data, data + size);
  Elf64_Ehdr start{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64}, .e_type = ET_DYN, .e_machine = EM_X86_64};
  std::copy_n(reinterpret_cast<const std::uint8_t*>(&start), std::min(size, offsetof(Elf64_Ehdr, e_version)),
              image.begin());
  try {
    cli::read_binary_facts(platform::ElfFile("fuzzed", image));
  } catch (const std::runtime_error&) {
    if (size >= sizeof start) __builtin_trap();
  }
  return 0;
}
