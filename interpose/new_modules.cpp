#include "interpose/new_modules.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/platform/images.h"
#include "core/platform/python.h"
#include "core/process/process.h"
#include "core/record/isolation.h"
#include "interpose/libraries.h"
#include "interpose/life.h"

namespace cuaudit::interpose {
namespace {

constexpr const char* start_hook = "__gmon_start__";

// Set once start-up is over.
constinit std::atomic<std::uint64_t> images_seen{0};

void adopt_new_modules() {
  images_seen = platform::images_added();
  redirect_libraries();
  if (const std::string version = platform::find_python(); !version.empty())
    process::add_notice("the frames of Python " + version + " cannot be read, so findings name native code");
  dlerror();
}

void on_module_start() {
  if (images_seen != 0 && images_seen != platform::images_added() && !record::in_own_code)
    record::run_isolated(adopt_new_modules);
}

// A program built with -pg has the hook itself, and its symbol comes first. That hook acts only on its first call,
// which is bound already, so later modules can be given cuaudit's.
bool take_over_start_hook() {
  const Address own = address_of(reinterpret_cast<void*>(on_module_start));
  const auto owner = platform::image_at(address_of(dlsym(RTLD_DEFAULT, start_hook)));
  if (!owner || owner->extent().contains(own)) return true;
  const char* names = owner->symbol_names();
  const std::span symbols = owner->exported_symbols();
  const auto hook = std::ranges::find_if(
      symbols, [&](const Elf64_Sym& symbol) { return std::strcmp(names + symbol.st_name, start_hook) == 0; });
  const auto write = [&] { hook->st_value = raw(own) - owner->bias; };
  return hook != symbols.end() && owner->write_to({address_of(&*hook), sizeof *hook}, FunctionRef<void()>(write));
}

}  // namespace

void start_following_modules() {
  if (!take_over_start_hook())
    process::note_unseen(
        "the program's own __gmon_start__ could not be replaced, so libraries that it opens are not seen");
  adopt_new_modules();
}

// Every shared object's start-up code calls this hook of the profiler's, if any module defines it. That is after the
// loader has relocated all that a dlopen brings in, and before their constructors.
CUAUDIT_EXPORT void __gmon_start__() { on_module_start(); }

}  // namespace cuaudit::interpose
