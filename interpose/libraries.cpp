#include "interpose/libraries.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "core/platform/cuda_modules.h"
#include "core/platform/elf_file.h"
#include "core/platform/images.h"
#include "core/process/process.h"
#include "interpose/library_wrapper.h"
#include "interpose/life.h"
#include "interpose/next.h"

namespace cuaudit::interpose {
namespace {

using platform::Image;

struct [[gnu::packed]] Thunk {
  std::array<std::uint8_t, 6> load{0xF3, 0x0F, 0x1E, 0xFA, 0x49, 0xBB};  // endbr64; movabs $function, %r11
  Address function{};
  std::array<std::uint8_t, 6> jump{0xFF, 0x25};  // jmp *0(%rip)
  Address entry{};
  std::array<std::uint8_t, 4> padding{};
};

// One library's. Neither these nor their thunks are ever freed.
struct Redirected {
  std::vector<LibraryFunction> functions;
  Range thunks;
  const Redirected* next = nullptr;
};

constinit std::atomic<const Redirected*> redirected{nullptr};

// From the address of each function to that of its thunk.
using Replacements = std::unordered_map<Address, Address>;

// The symbols of the functions, in the same order. None if the library has been redirected already.
std::vector<Elf64_Sym*> find_functions(const Image& image, const Library& library,
                                       std::vector<LibraryFunction>& functions) {
  const char* names = image.symbol_names();
  const Range extent = image.extent();
  std::vector<Elf64_Sym*> symbols;
  for (Elf64_Sym& symbol : image.exported_symbols()) {
    const std::string_view name = names + symbol.st_name;
    if (!platform::defines_function(symbol) || library_of(name) != &library) continue;
    const Address real{image.bias + symbol.st_value};
    if (!extent.contains(real)) return {};
    functions.push_back({&library, intern(name), real});
    symbols.push_back(&symbol);
  }
  const auto reader = std::ranges::find(functions, legacy_blas_reader, &LibraryFunction::name);
  for (LibraryFunction& function : functions) {
    if (!is_legacy_blas(function.name)) continue;
    function.legacy_reader = reader != functions.end() ? as_pointer<int (*)()>(reader->real) : +[] { return 0; };
  }
  return symbols;
}

// Empty if the system refuses to run such code.
Range make_thunks(std::span<const LibraryFunction> functions) {
  const Bytes size = functions.size() * sizeof(Thunk);
  void* area = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (area == MAP_FAILED) return {};
  std::ranges::transform(functions, static_cast<Thunk*>(area), [](const LibraryFunction& function) {
    return Thunk{.function = address_of(&function),
                 .entry = address_of(reinterpret_cast<void*>(cuaudit_library_entry))};
  });
  if (mprotect(area, size, PROT_READ | PROT_EXEC) == 0) return {address_of(area), size};
  munmap(area, size);
  return {};
}

// From now on the loader gives the thunks to every module that binds to the library, and to dlsym.
bool redirect(const Image& image, const Library& library, Replacements& replacements) {
  auto added = std::make_unique<Redirected>();
  const std::vector<Elf64_Sym*> symbols = find_functions(image, library, added->functions);
  if (symbols.empty()) return true;
  added->thunks = make_thunks(added->functions);
  if (added->thunks.size == 0) return false;
  added->next = redirected;
  const Redirected& own = *(redirected = added.release());
  const auto write = [&] {
    for (std::size_t i = 0; i < symbols.size(); i++) {
      const Address thunk = own.thunks.begin + i * sizeof(Thunk);
      replacements.emplace(own.functions[i].real, thunk);
      symbols[i]->st_value = raw(thunk) - image.bias;
    }
  };
  const Address first = address_of(symbols.front());
  return image.write_to({first, address_of(symbols.back() + 1) - first}, FunctionRef<void()>(write));
}

// For what the loader has bound already.
bool rebind(const Image& image, const Replacements& replacements) {
  bool all = true;
  for (Address* slot : image.symbol_slots()) {
    const auto found = replacements.find(*slot);
    if (found == replacements.end()) continue;
    const auto write = [&] { *slot = found->second; };
    all &= image.write_to({address_of(slot), sizeof *slot}, FunctionRef<void()>(write));
  }
  return all;
}

const Library* library_in(const Image& image) {
  const std::string_view file = platform::library_name(image.path);
  const auto row = std::ranges::find_if(libraries(), [&](const Library& each) { return each.has_file(file); });
  return row != libraries().end() ? &*row : nullptr;
}

bool is_wrapped_caller(const Image& image) {
  return !platform::is_nvidia_library(image.path) && !platform::is_cuda_platform(image.path);
}

}  // namespace

void redirect_libraries() {
  const std::vector<Image> images = platform::loaded_images();
  if (std::ranges::none_of(images, library_in)) return;
  std::vector<Range> unwrapped;
  for (const Image& image : images) {
    if (!is_wrapped_caller(image)) unwrapped.push_back(image.extent());
  }
  set_unwrapped_callers(std::move(unwrapped));

  Replacements replacements;
  bool all = true;
  for (const Image& image : images) {
    if (const Library* library = library_in(image)) all &= redirect(image, *library, replacements);
  }
  for (const Image& image : images) {
    if (!replacements.empty() && is_wrapped_caller(image)) all &= rebind(image, replacements);
  }
  if (!all)
    process::note_unseen("the system refused to let libraries be redirected, so their statuses may not be seen");
}

// Programs find a library's file from the address of one of its functions.
CUAUDIT_EXPORT int wrapped_dladdr(const void* address, Dl_info* info) asm("dladdr");
int wrapped_dladdr(const void* address, Dl_info* info) {
  static constinit Next<int(const void*, Dl_info*)> next("dladdr");
  const Redirected* owner = redirected;
  while (owner != nullptr && !owner->thunks.contains(address_of(address))) owner = owner->next;
  if (owner == nullptr) return next.get()(address, info);
  const LibraryFunction& function = owner->functions[(address_of(address) - owner->thunks.begin) / sizeof(Thunk)];
  const int found = next.get()(as_pointer(function.real), info);
  info->dli_sname = function.name.data();
  info->dli_saddr = const_cast<void*>(address);
  return found;
}

}  // namespace cuaudit::interpose
