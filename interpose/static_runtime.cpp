#include "interpose/static_runtime.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/format.h"
#include "core/platform/cuda_modules.h"
#include "core/platform/detour.h"
#include "core/platform/images.h"
#include "core/platform/startup.h"
#include "core/process/process.h"
#include "interpose/runtimes.h"
#include "interpose/wrappers.h"

namespace cuaudit::interpose {
namespace {

// By name, with their addresses before the load bias.
using FunctionOffsets = std::map<std::string, std::uint64_t, std::less<>>;

constinit std::optional<std::uint64_t> stripped_program_bias;

// None if the module has no static runtime, and an empty map if it has one but is stripped.
std::optional<FunctionOffsets> find_static_runtime(const std::string& path, const std::string& module) {
  const std::optional<platform::ElfFile> file = platform::ElfFile::try_open(path);
  if (!file || !platform::has_static_runtime(*file)) return std::nullopt;
  FunctionOffsets functions;
  platform::StaticLibraries libraries;
  file->for_each_symbol(file->section_named(".symtab"), [&](std::string_view name, const Elf64_Sym& symbol) {
    if (platform::defines_function(symbol) && (name.starts_with("cuda") || name.starts_with("__cuda")))
      functions.emplace(name, symbol.st_value);
    if (platform::defines_function(symbol)) libraries.add_function(name);
  });
  for (const Library* library : libraries.found()) {
    process::note_unseen(
        formatted("{} is linked statically into {}, so its statuses were not seen; `cuaudit scan` lists "
                  "those that are never read",
                  library->name, module));
  }
  if (!functions.contains("__cudaRegisterFatBinary")) functions.clear();
  return functions;
}

void note_unredirected(std::vector<std::string> names, const std::string& module) {
  constexpr std::size_t listed = 3;
  if (const std::size_t all = names.size(); all > listed) {
    names.resize(listed);
    names.push_back(formatted("{} more", all - listed));
  }
  process::note_unseen(
      formatted("the static runtime of {} could not be redirected at {}, so only CUPTI can see those calls", module,
                joined(names, ", ")));
}

void redirect(const FunctionOffsets& functions, std::uint64_t bias, const std::string& module) {
  const auto find = [&](const std::string& name) {
    const auto found = functions.find(name);
    return found != functions.end() ? as_pointer(Address{bias + found->second}) : nullptr;
  };
  auto* runtime = new LinkedRuntime(find, true);
  Address lowest{UINT64_MAX};
  Address highest{};
  for (const auto& variants : runtime->functions) {
    for (void* function : variants) {
      if (function == nullptr) continue;
      lowest = std::min(lowest, address_of(function));
      highest = std::max(highest, address_of(function));
    }
  }
  if (highest == Address{}) return;

  std::vector<std::string> unredirected;
  platform::Detours detours({lowest, highest - lowest});
  for (const ApiInfo& api : api_table) {
    for (const bool per_thread : {false, true}) {
      void*& function = runtime->functions.at(raw(api.id)).at(per_thread ? 1 : 0);
      if (function == nullptr) continue;
      function = detours.add(address_of(function), wrapper_for(api.id, per_thread), &redirected_from, runtime);
      if (function == nullptr) unredirected.push_back(exported_name(api.id, per_thread));
    }
  }
  if (!unredirected.empty()) note_unredirected(std::move(unredirected), module);
}

// System libraries and NVIDIA's own have no symbols to go by, and opening each would slow the start of every process.
bool may_link_runtime(std::string_view path) {
  const bool system = path.starts_with("/lib/") || path.starts_with("/lib64/") || path.starts_with("/usr/lib/") ||
                      path.starts_with("/usr/lib64/") || path.starts_with("linux-vdso");
  return !system && !platform::is_cuda_platform(path) && !platform::is_nvidia_library(path);
}

}  // namespace

void redirect_static_runtimes() {
  for (const platform::Image& image : platform::loaded_images()) {
    if (!may_link_runtime(image.path)) continue;
    const bool is_program = image.path.empty();
    const std::string name(is_program ? "the program" : image.path);
    const std::optional<FunctionOffsets> functions =
        find_static_runtime(is_program ? platform::program_file().string() : name, name);
    if (!functions) continue;
    if (is_program && functions->empty()) stripped_program_bias = image.bias;
    redirect(*functions, image.bias, name);
  }
}

void on_driver_wanted(Address caller, const Address* return_slot) {
  const std::optional<platform::LoadedModule> loaded = platform::module_at(caller);
  if (!loaded) return;
  if (loaded->bias == stripped_program_bias) return process::note_driver_attempt(return_slot);

  // A plugin's runtime could not be redirected at load. With a driver CUPTI sees it, and no running code is touched.
  const std::string& path = loaded->module.path;
  const std::optional<FunctionOffsets> functions = find_static_runtime(path, path);
  if (!functions || functions->empty() || process::can_load_driver()) return;
  redirect(*functions, loaded->bias, path);
  if (record::Session* session = process::session())
    session->note_unseen("the first CUDA call of " + path + " was not seen");
}

}  // namespace cuaudit::interpose
