// The modules as the loader has mapped them, with their tables for dynamic linking.
#pragma once

#include <elf.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/model/basics.h"
#include "core/model/function_ref.h"

namespace cuaudit::platform {

struct Image {
  std::string_view path;  // empty for the program
  std::uint64_t bias = 0;
  std::span<const Elf64_Phdr> segments;

  [[nodiscard]] Range extent() const;

  // Those that other modules can find.
  [[nodiscard]] std::span<Elf64_Sym> exported_symbols() const;
  [[nodiscard]] const char* symbol_names() const;

  // The words that the loader sets to the address of a symbol.
  [[nodiscard]] std::vector<Address*> symbol_slots() const;

  // Runs `write` while the range, which lies in one segment, is writable. False if it cannot be made so.
  [[nodiscard]] bool write_to(Range range, FunctionRef<void()> write) const;
};

// They stay valid only while no module can be unloaded, as in a constructor.
std::vector<Image> loaded_images();

// With glibc 2.35 or later this takes no lock, which a fork could leave held for ever in the child. The first call
// does.
std::optional<Image> image_at(Address address);
bool finds_images_without_a_lock();

std::span<const Elf64_Phdr> program_segments();

// How many modules have ever been loaded.
std::uint64_t images_added();

}  // namespace cuaudit::platform
