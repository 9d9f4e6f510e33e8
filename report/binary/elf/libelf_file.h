// The ELF reader's names in this stage, and the handle through which libdw reads the same file.
#pragma once

#include <libelf.h>

#include <memory>

#include "core/platform/elf_file.h"
#include "report/binary/elf/extent.h"

namespace cuaudit::report {

using platform::ByteSpan;
using platform::ElfFile;
using platform::read_at;
using platform::Section;

inline Extent extent_of(const Section& section) {
  return {section.header.sh_addr, section.header.sh_addr + section.bytes.size()};
}

using LibelfFile = std::unique_ptr<Elf, decltype(&elf_end)>;

// Null if the file has gone.
LibelfFile open_with_libelf(const ElfFile& file);

}  // namespace cuaudit::report
