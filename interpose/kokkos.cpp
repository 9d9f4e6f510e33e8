// The callbacks are set by Kokkos's own functions. KOKKOS_TOOLS_LIBS would do harm: Kokkos 3 then prints to standard
// output, and Kokkos 4 aborts if a script goes on to name another tool in KOKKOS_PROFILE_LIBRARY.
#include "interpose/kokkos.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "core/platform/elf_file.h"
#include "core/platform/images.h"
#include "core/platform/startup.h"
#include "core/process/annotations.h"
#include "core/record/labels.h"

namespace cuaudit::interpose {
namespace {

// These are as in Kokkos_Profiling_C_Interface.h.
struct SpaceHandle {
  std::array<char, 64> name;
};
struct ToolSettings {
  bool requires_global_fencing;
};

// Kokkos labels a kernel that has no label with the type of its functor, mangled or not.
bool is_type_name(std::string_view label) {
  const std::size_t length_at = label.find_first_not_of("ZNL");
  return label.find("__nv_") != std::string_view::npos || label.find("lambda") != std::string_view::npos ||
         (length_at != std::string_view::npos && length_at != 0 && std::isdigit(label[length_at]) != 0 &&
          label.ends_with('E'));
}

void on_kernel_begin(const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
  constexpr std::uint32_t cuda = 2;
  record::begin_kokkos_kernel(device >> 24U == cuda && !is_type_name(label) ? label : "");
}

void on_kernel_end(std::uint64_t /*id*/) { record::end_kokkos_kernel(); }

void on_allocation(SpaceHandle space, const char* label, const void* block, std::uint64_t size) {
  if (std::string_view(space.name.data()).starts_with("Cuda"))
    process::name_memory(Annotation::Says::view, {address_of(block), size}, label);
}

void on_settings(std::uint32_t /*count*/, ToolSettings* settings) { settings->requires_global_fencing = false; }

constexpr std::string_view prefix = "_ZN6Kokkos5Tools12Experimental";

struct Setter {
  std::string_view name;  // mangled, without the prefix
  void* callback;
  void* function = nullptr;
};

void find_in_program(std::span<Setter> setters) {
  const auto file = platform::ElfFile::try_open(platform::program_file());
  if (!file || file->section_named(".nv_fatbin").name.empty()) return;
  const std::uint64_t bias = platform::loaded_images().front().bias;
  file->for_each_symbol(file->section_named(".symtab"), [&](std::string_view name, const Elf64_Sym& symbol) {
    if (!name.starts_with(prefix) || !platform::defines_function(symbol)) return;
    const auto setter = std::ranges::find(setters, name.substr(prefix.size()), &Setter::name);
    if (setter != setters.end()) setter->function = as_pointer(Address{bias + symbol.st_value});
  });
}

}  // namespace

void attach_to_kokkos() {
  auto* begin = reinterpret_cast<void*>(on_kernel_begin);
  auto* end = reinterpret_cast<void*>(on_kernel_end);
  auto setters = std::to_array<Setter>({
      {"34set_request_tool_settings_callbackEPFvjP25Kokkos_Tools_ToolSettingsE", reinterpret_cast<void*>(on_settings)},
      {"26set_allocate_data_callbackEPFv28Kokkos_Profiling_SpaceHandlePKcPKvmE",
       reinterpret_cast<void*>(on_allocation)},
      {"31set_begin_parallel_for_callbackEPFvPKcjPmE", begin},
      {"34set_begin_parallel_reduce_callbackEPFvPKcjPmE", begin},
      {"32set_begin_parallel_scan_callbackEPFvPKcjPmE", begin},
      {"29set_end_parallel_for_callbackEPFvmE", end},
      {"32set_end_parallel_reduce_callbackEPFvmE", end},
      {"30set_end_parallel_scan_callbackEPFvmE", end},
  });
  for (Setter& setter : setters) {
    setter.function = dlsym(RTLD_DEFAULT, std::string(prefix).append(setter.name).c_str());
    if (setter.function == nullptr) break;
  }
  const auto is_missing = [](const Setter& setter) { return setter.function == nullptr; };
  if (std::ranges::any_of(setters, is_missing)) find_in_program(setters);
  // A Kokkos that lacks the first would fence around every kernel.
  if (std::ranges::any_of(setters, is_missing)) return;
  for (const Setter& setter : setters) reinterpret_cast<void (*)(void*)>(setter.function)(setter.callback);
}

}  // namespace cuaudit::interpose
