#include "report/binary/elf/libelf_file.h"

#include <fcntl.h>
#include <unistd.h>

namespace cuaudit::report {

LibelfFile open_with_libelf(const ElfFile& file) {
  const int descriptor = open(file.source().c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {nullptr, elf_end};
  elf_version(EV_CURRENT);
  LibelfFile elf(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), elf_end);
  elf_cntl(elf.get(),
           ELF_C_FDREAD);  // frees the descriptor: a report may hold more modules than the limit on open files
  close(descriptor);
  return elf;
}

}  // namespace cuaudit::report
