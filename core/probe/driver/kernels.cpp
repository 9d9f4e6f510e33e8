#include "core/probe/driver/kernels.h"

#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <utility>

#include "core/model/text.h"
#include "core/platform/host_memory.h"
#include "core/probe/driver/cuda_pages.h"
#include "core/probe/driver/driver.h"
#include "core/probe/driver/pointers.h"
#include "core/probe/driver/signature.h"
#include "core/probe/probes.h"

namespace cuaudit::probe {

struct Placed {
  Parameter parameter;
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

struct KernelInfo {
  std::string_view name;
  std::string_view symbol;
  bool layout_known = false;
  bool reads_pageable = false;
  std::vector<Placed> parameters;
  mutable std::atomic<unsigned> launches{0};  // counted only as far as `closely_read_launches`
};

namespace {

// A large struct is full of stale words. After this many launches of a kernel, those that point at the host's own
// memory are no longer looked up.
constexpr unsigned closely_read_launches = 8;
constexpr std::size_t small_struct = 128;

// The driver has no call for the number of parameters: asking past the last one gives "invalid value".
bool read_layout(const Driver& api, void* function, std::vector<Placed>& layout) {
  for (const auto* ask : {&api.function_parameter, &api.kernel_parameter}) {
    Placed next;
    CUresult status = CUDA_SUCCESS;
    while ((status = (*ask)(function, layout.size(), &next.offset, &next.bytes)) == CUDA_SUCCESS)
      layout.push_back(next);
    if (!layout.empty()) return status == CUDA_ERROR_INVALID_VALUE;
  }
  return false;
}

// A struct's size is not in the signature.
bool layout_from_signature(std::span<const Parameter> signature, std::vector<Placed>& layout) {
  std::size_t offset = 0;
  for (const Parameter& parameter : signature) {
    if (parameter.passing == Passing::member) return false;
    const std::size_t bytes = parameter.passing == Passing::scalar ? parameter.size : sizeof(void*);
    offset = (offset + bytes - 1) / bytes * bytes;
    layout.push_back({{}, std::exchange(offset, offset + bytes), bytes});
  }
  return !signature.empty();
}

bool layout_without_driver(const Driver& api, void* function, KernelInfo& kernel,
                           std::span<const Parameter> signature) {
  ModuleParameters& modules = probes().module_parameters;
  auto places = modules.of_kernel(kernel.symbol);
  // The launch is about to load the module of a kernel's handle.
  if (CUfunction loaded = nullptr;
      !places && api.cuKernelGetFunction(&loaded, static_cast<CUkernel>(function)) == CUDA_SUCCESS)
    places = modules.of_kernel(kernel.symbol);
  if (!places) return layout_from_signature(signature, kernel.parameters);
  for (const ParameterPlace& place : *places) kernel.parameters.push_back({{}, place.offset, place.bytes});
  return true;
}

void read_kernel(KernelInfo& kernel, const KernelCall& call, int device) {
  const Driver* api = driver();
  const char* symbol = call.symbol;
  if (symbol == nullptr && api != nullptr && api->function_name(&symbol, call.function) != CUDA_SUCCESS) {
    api->kernel_name(&symbol, call.function);
  }
  if (symbol != nullptr) {
    kernel.name = intern(demangle(symbol));
    kernel.symbol = intern(symbol);
  }
  if (api == nullptr) return;
  kernel.reads_pageable = device_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device) != 0;
  const std::vector<Parameter> signature = parse_signature(kernel.name);
  kernel.layout_known = kernel.name.ends_with("()") ||
                        (api->function_parameter ? read_layout(*api, call.function, kernel.parameters)
                                                 : layout_without_driver(*api, call.function, kernel, signature)) ||
                        (call.parameters == nullptr && call.extra == nullptr);
  for (std::size_t i = 0; i < kernel.parameters.size(); i++) {
    Placed& placed = kernel.parameters[i];
    if (signature.size() == kernel.parameters.size()) {
      placed.parameter = signature[i];
    } else if (placed.bytes != sizeof(void*)) {
      placed.parameter = {{},
                          placed.bytes < sizeof(void*) ? Passing::scalar : Passing::member,
                          static_cast<std::uint16_t>(placed.bytes)};
    }
  }
}

// The arguments as one buffer, if the launch passes them so.
std::span<const std::byte> packed_arguments(void** extra) {
  const std::byte* buffer = nullptr;
  std::size_t size = 0;
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const std::size_t*>(extra[1]);
  }
  return {buffer, buffer != nullptr ? size : 0};
}

std::uint64_t word_at(const std::byte* data, std::size_t bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, data, std::min(bytes, sizeof word));
  return word;
}

// Sorts one launch's arguments into what may be pointers and what cannot be.
class ArgumentReader {
 public:
  ArgumentReader(std::vector<Argument>& arguments, const KnownMemory& known, bool closely)
      : arguments_(arguments), known_(known), closely_(closely) {}

  void add(std::uint16_t index, const Parameter& parameter, std::span<const std::byte> data) {
    if (parameter.passing == Passing::member) return add_members(index, parameter, data);
    Argument argument{index, parameter.passing, parameter.size, 0, parameter.type};
    argument.value = word_at(data.data(), data.size());
    if (argument.typed_pointer()) {
      argument.memory = memory_at(argument.address(), true, known_);
    } else if (data.size() == sizeof(void*) && looks_like_pointer(argument.value)) {
      argument.memory = memory_at(argument.address(), false, known_);
      // An integer may carry an address, as CUdeviceptr does.
      if (argument.passing == Passing::scalar && argument.memory != Memory::unknown) argument.passing = Passing::member;
    }
    arguments_.push_back(argument);
  }

 private:
  void add_members(std::uint16_t index, const Parameter& parameter, std::span<const std::byte> data) {
    const std::size_t before = arguments_.size();
    const CudaPages& pages = probes().cuda_pages;
    const bool closely = closely_ || data.size() <= small_struct;
    for (std::size_t offset = 0; offset + sizeof(void*) <= data.size(); offset += sizeof(void*)) {
      const std::uint64_t word = word_at(&data[offset], sizeof word);
      if (!is_in_address_space(word) || !(closely || pages.may_hold(word)) || !looks_like_pointer(word)) continue;
      // Copying a whole Argument that was just built would stall the processor.
      Argument& member = arguments_.emplace_back();
      member.index = index;
      member.passing = Passing::member;
      member.size = parameter.size;
      member.value = word;
      member.type = parameter.type;
      // The audit knows CUDA's own memory.
      if (closely) member.memory = platform::host_memory_from(Address{word});
    }
    if (arguments_.size() == before) arguments_.push_back({.index = index, .type = parameter.type});
  }

  std::vector<Argument>& arguments_;
  const KnownMemory& known_;
  bool closely_;
};

}  // namespace

std::shared_ptr<const KernelInfo> KernelCache::find(const KernelCall& call, int device) {
  {
    const std::lock_guard guard(lock_);
    if (const auto found = kernels_.find(call.function); found != kernels_.end()) return found->second;
  }
  auto kernel = std::make_shared<KernelInfo>();
  read_kernel(*kernel, call, device);
  // A captured launch's node has the function of the kernel's handle, which an old driver cannot name.
  CUfunction in_graphs = nullptr;
  if (const Driver* api = driver(); api != nullptr && !api->function_name)
    api->cuKernelGetFunction(&in_graphs, static_cast<CUkernel>(call.function));
  const std::lock_guard guard(lock_);
  if (in_graphs != nullptr) kernels_[in_graphs] = kernel;
  return kernels_[call.function] = std::move(kernel);
}

void KernelCache::clear() {
  const std::lock_guard guard(lock_);
  kernels_.clear();
}

const KernelInfo& KernelReader::find(const KernelCall& call, int device) {
  Entry& entry = recent_[raw(handle_of(call.function))];
  const std::uint64_t modules = probes().module_generation.load(std::memory_order_acquire);
  if (entry.modules != modules) entry = {modules, probes().kernels.find(call, device)};
  return *entry.kernel;
}

void KernelReader::describe(Launch& launch, const KernelCall& call, int device, const KnownMemory& known) {
  launch.arguments.clear();
  if (call.function == nullptr) return;
  const KernelInfo& kernel = find(call, device);
  launch.kernel = kernel.name;
  launch.symbol = kernel.symbol;
  launch.reads_pageable = kernel.reads_pageable;
  if (!kernel.layout_known) return;
  const std::span<const std::byte> packed = packed_arguments(call.extra);

  const bool closely = kernel.launches.load(std::memory_order_relaxed) < closely_read_launches;
  if (closely) kernel.launches++;
  ArgumentReader reader(launch.arguments, known, closely);
  for (std::size_t i = 0; i < kernel.parameters.size(); i++) {
    const Placed& placed = kernel.parameters[i];
    const std::byte* data = call.parameters != nullptr ? static_cast<const std::byte*>(call.parameters[i]) : nullptr;
    if (data == nullptr && placed.offset >= packed.size()) return;
    // NCCL passes only the part of its one large struct that is in use.
    const auto bytes =
        data != nullptr
            ? std::span(data, placed.bytes)
            : packed.subspan(placed.offset, std::min<std::size_t>(placed.bytes, packed.size() - placed.offset));
    if (bytes.size() < std::min<std::size_t>(placed.bytes, sizeof(void*))) return;
    reader.add(static_cast<std::uint16_t>(i), placed.parameter, bytes);
  }
  launch.arguments_known = true;
}

std::uint32_t kernel_attribute(void* function, CUfunction_attribute attribute, int device) {
  const Driver* api = driver();
  int value = 0;
  if (api != nullptr && function != nullptr &&
      api->cuFuncGetAttribute(&value, attribute, static_cast<CUfunction>(function)) != CUDA_SUCCESS) {
    api->cuKernelGetAttribute(&value, attribute, static_cast<CUkernel>(function), device);
  }
  return static_cast<std::uint32_t>(value);
}

Handle load_module_of(void* function) {
  const Driver& api = *driver();
  auto* in_context = static_cast<CUfunction>(function);
  CUmodule module = nullptr;
  int threads = 0;
  if (api.cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, in_context) != CUDA_SUCCESS &&
      api.cuKernelGetFunction(&in_context, static_cast<CUkernel>(function)) != CUDA_SUCCESS)
    return {};
  api.load_function(in_context);
  api.cuFuncGetModule(&module, in_context);
  return handle_of(module);
}

LaunchLimits limits_of(void* function, int device) {
  const auto of_device = [&](CUdevice_attribute attribute) {
    return static_cast<std::uint32_t>(device_attribute(attribute, device));
  };
  const auto of_kernel = [&](CUfunction_attribute attribute) { return kernel_attribute(function, attribute, device); };
  const std::uint32_t kernel_shared = of_kernel(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  return {.threads = of_device(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .kernel_threads = of_kernel(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          .block = {of_device(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), of_device(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    of_device(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
          .grid = {of_device(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), of_device(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   of_device(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
          .shared = kernel_shared != 0 ? kernel_shared : of_device(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
          .shared_opt_in = of_device(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
          .architecture = architecture_of(device)};
}

void modules_changed() {
  probes().kernels.clear();
  probes().module_generation++;
}

}  // namespace cuaudit::probe
