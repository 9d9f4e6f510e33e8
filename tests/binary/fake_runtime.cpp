#include "tests/binary/fake_runtime.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <array>
#include <stdexcept>

#include "report/binary/elf/libelf_file.h"

namespace cuaudit::report {
namespace {

Trace& current() {
  static Trace trace;
  return trace;
}

ReturnAddress locate(void* address) {
  Dl_info symbol;
  link_map* map = nullptr;
  dladdr1(address, &symbol, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
  const std::string path = *map->l_name == '\0' ? "/proc/self/exe" : map->l_name;
  auto& modules = current().modules;
  auto module = std::ranges::find(modules, path, &Module::path);
  if (module == modules.end()) module = modules.insert(module, {path, ElfFile(path).build_id()});
  return {static_cast<std::uint32_t>(module - modules.begin()), raw(address_of(address)) - map->l_addr};
}

int take_stack(const char* api, void* caller) {
  std::array<void*, 16> buffer{};
  const auto frames = std::span(buffer.data(), static_cast<std::size_t>(backtrace(buffer.data(), buffer.size())));
  Stack stack{.api = api};
  std::transform(std::ranges::find(frames, caller), frames.end(), std::back_inserter(stack.frames), locate);
  current().stacks.push_back(stack);
  return 0;
}

}  // namespace

Trace trace_plugin(const std::filesystem::path& plugin) {
  void* library = dlopen(plugin.c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error("cannot load " + plugin.string());
  current() = {};
  reinterpret_cast<void (*)()>(dlsym(library, "run_all"))();
  return current();
}

#define TRACED(name) \
  extern "C" int name() { return take_stack(#name, __builtin_return_address(0)); }
#define SILENT(name) \
  extern "C" int name() { return 0; }
TRACED(cuMemFree_v2)
TRACED(cudaMalloc)
TRACED(cudaFree)
TRACED(cudaMemcpy)
TRACED(cudaMemset)
TRACED(cudaDeviceSynchronize)
TRACED(cudaGetLastError)
TRACED(cudaPeekAtLastError)
TRACED(cudaLaunchKernel)
TRACED(__cudaLaunchKernel)
TRACED(__cudaPushCallConfiguration)
SILENT(cudaGetErrorString)
SILENT(__cudaPopCallConfiguration)
SILENT(__cudaGetKernel)
SILENT(__cudaInitModule)
SILENT(__cudaRegisterFatBinary)
SILENT(__cudaRegisterFatBinaryEnd)
SILENT(__cudaRegisterFunction)
SILENT(__cudaUnregisterFatBinary)

}  // namespace cuaudit::report
