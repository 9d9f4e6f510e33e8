#include "interpose/runtimes.h"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <string_view>
#include <vector>

#include "core/platform/stacks.h"
#include "core/process/process.h"
#include "core/record/isolation.h"
#include "interpose/life.h"

namespace cuaudit::interpose {
namespace {

// Every runtime has it and cuaudit does not wrap it, so it shows where the runtime is.
constexpr const char* marker = "cudaGetErrorName";

constexpr auto suffixes = std::to_array<const char*>({
#define ONLY nullptr
#define PTDS "_ptds"
#define PTSZ "_ptsz"
#define RUNTIME(name, variant, decoder, traits) variant,
#define DRIVER(name, decoder, traits) nullptr,
#include "core/model/apis.def"
});

struct Linked {
  void* marker;
  LinkedRuntime runtime;
  const Linked* next;
};

// A list that only grows needs no lock, and so none is left held by a fork.
constinit std::atomic<const Linked*> known{nullptr};

void* marker_within(const char* module) {
  void* handle = dlopen(module, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* found = dlsym(handle, marker);
  dlclose(handle);
  return found;
}

// A tail call hides its caller, which may be the only module that links the runtime.
void* any_marker() {
  std::vector<std::string> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* names) {
        if (std::string_view(module->dlpi_name).find("libcudart") != std::string_view::npos)
          static_cast<std::vector<std::string>*>(names)->emplace_back(module->dlpi_name);
        return 0;
      },
      &modules);
  return modules.empty() ? nullptr : marker_within(modules.front().c_str());
}

// The handle is never closed, so the runtime's functions stay where they are.
const Linked* link_runtime(void* found) {
  Dl_info where{};
  void* handle = dladdr(found, &where) != 0 ? dlopen(where.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return nullptr;
  // A runtime in the global scope is reached through whatever else has been preloaded.
  const bool global = dlsym(RTLD_NEXT, marker) == found;
  const auto find = [&](const std::string& name) {
    void* own = dlsym(handle, name.c_str());
    return global && own != nullptr ? dlsym(RTLD_NEXT, name.c_str()) : own;
  };
  auto* added = new Linked{found, LinkedRuntime(find, false), known};
  while (!known.compare_exchange_weak(added->next, added)) {
  }
  return added;
}

const LinkedRuntime* search(const char* calling_module) {
  void* found = marker_within(calling_module);
  if (found == nullptr) found = dlsym(RTLD_DEFAULT, marker);
  if (found == nullptr) found = any_marker();
  const Linked* entry = known;
  while (entry != nullptr && entry->marker != found) entry = entry->next;
  if (entry == nullptr && found != nullptr) entry = link_runtime(found);
  dlerror();
  return entry != nullptr ? &entry->runtime : nullptr;
}

}  // namespace

std::string exported_name(Api api, bool per_thread) {
  const char* suffix = per_thread ? suffixes.at(raw(api)) : "";
  return suffix == nullptr || info(api).has(trait::driver) ? std::string() : std::string(info(api).name) + suffix;
}

LinkedRuntime::LinkedRuntime(const std::function<void*(const std::string&)>& find, bool is_static)
    : facts{.is_static = is_static,
            .old_status_codes = find("__cudaRegisterFatBinaryEnd") == nullptr,
            .old_batch_abi = find("cudaGetDeviceProperties_v2") != nullptr,
            .symbol_address = reinterpret_cast<decltype(facts.symbol_address)>(find("cudaGetSymbolAddress")),
            .symbol_size = reinterpret_cast<decltype(facts.symbol_size)>(find("cudaGetSymbolSize")),
            .version = reinterpret_cast<decltype(facts.version)>(find("cudaRuntimeGetVersion"))} {
  for (const ApiInfo& api : api_table) {
    for (const bool per_thread : {false, true}) {
      const std::string name = exported_name(api.id, per_thread);
      if (!name.empty()) functions.at(raw(api.id)).at(per_thread ? 1 : 0) = find(name);
    }
  }
}

const LinkedRuntime* shared_runtime_for(Address caller) noexcept {
  struct Cached {
    Range code;
    unsigned loads;
    const LinkedRuntime* runtime;
  };
  static constinit thread_local std::array<Cached, 8> cache{};
  static constinit thread_local std::size_t misses = 0;
  const unsigned loads = platform::libraries_opened.load(std::memory_order_relaxed);
  for (const Cached& entry : cache) {
    if (entry.code.contains(caller) && entry.loads == loads) return entry.runtime;
  }
  const LinkedRuntime* runtime = nullptr;
  record::run_isolated([&] {
    // A library's constructor can call CUDA before cuaudit's own has run.
    start_up();
    const auto module = platform::module_at(caller);
    runtime = search(module ? module->module.path.c_str() : nullptr);
    if (runtime != nullptr) cache[misses++ % cache.size()] = {module ? module->code : Range{caller, 1}, loads, runtime};
  });
  return runtime;
}

}  // namespace cuaudit::interpose
