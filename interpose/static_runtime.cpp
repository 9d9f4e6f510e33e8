#include "interpose/static_runtime.h"

#include <link.h>

#include <algorithm>
#include <vector>

#include "core/platform/detour.h"
#include "core/platform/stacks.h"
#include "core/probe/driver/driver.h"
#include "core/process/process.h"
#include "interpose/elf_file.h"
#include "interpose/wrappers.h"

namespace cuaudit::interpose {
namespace {

constinit std::optional<std::uint64_t> stripped_program_bias;

void redirect(const FunctionOffsets& functions, std::uint64_t bias) {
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
  platform::Detours detours({lowest, highest - lowest});
  for (const ApiInfo& api : api_table) {
    for (const bool per_thread : {false, true}) {
      void*& function = runtime->functions.at(raw(api.id)).at(per_thread ? 1 : 0);
      if (function != nullptr)
        function = detours.add(address_of(function), wrapper_for(api.id, per_thread), &redirected_from, runtime);
    }
  }
}

// System libraries and NVIDIA's own have no symbols to go by, and opening each would slow the start of every process.
bool may_link_runtime(std::string_view path) {
  const bool system = path.starts_with("/lib") || path.starts_with("/usr/lib") || path.starts_with("linux-vdso");
  return !system && path.find("/libcu") == std::string_view::npos;
}

}  // namespace

void redirect_static_runtimes() {
  std::vector<std::pair<const char*, std::uint64_t>> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* list) {
        if (may_link_runtime(module->dlpi_name))
          static_cast<decltype(modules)*>(list)->emplace_back(module->dlpi_name, module->dlpi_addr);
        return 0;
      },
      &modules);
  for (const auto& [path, bias] : modules) {
    const bool is_program = *path == '\0';
    const std::optional<FunctionOffsets> functions = find_static_runtime(is_program ? "/proc/self/exe" : path);
    if (!functions) continue;
    if (is_program && functions->empty()) stripped_program_bias = bias;
    redirect(*functions, bias);
  }
}

void on_driver_wanted(Address caller, const Address* return_slot) {
  const std::optional<platform::LoadedModule> module = platform::module_at(caller);
  if (!module) return;
  std::optional<FunctionOffsets> functions;
  if (module->bias != stripped_program_bias) {
    // A plugin's runtime could not be redirected at load. With a driver CUPTI sees it, and no running code is touched.
    functions = find_static_runtime(module->module.path.c_str());
    if (!functions || functions->empty() || probe::why_no_driver().empty()) return;
    redirect(*functions, module->bias);
  }
  record::Session* session = record::session();
  if (session == nullptr) return;
  if (functions) {
    session->note_gap("the first CUDA call of " + module->module.path + " was not seen");
    return;
  }
  const std::string failure = probe::why_no_driver();
  // Without CUPTI, silence says nothing about the GPU.
  if (failure.empty() && record::cupti_absence != nullptr) return;
  session->feed(
      DriverAttempt{session->sites.number("dlopen", false, platform::unwind(return_slot).addresses), failure});
}

}  // namespace cuaudit::interpose
