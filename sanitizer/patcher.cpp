#include "sanitizer/patcher.h"

#include <algorithm>
#include <array>

// The fat binary of core/probe/trace/patches.cu.
asm(".pushsection .rodata\n.balign 16\n.hidden cuaudit_patch_image\ncuaudit_patch_image: .incbin "
    "\"" CUAUDIT_PATCH_IMAGE "\"\n.popsection");
extern "C" const std::byte cuaudit_patch_image;

namespace cuaudit::sanitizer {
namespace {

constexpr auto patches = std::to_array<std::pair<Sanitizer_InstructionId, const char*>>({
    {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "cuaudit_on_global"},
    {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "cuaudit_on_shared"},
    {SANITIZER_INSTRUCTION_BARRIER, "cuaudit_on_block_barrier"},
    {SANITIZER_INSTRUCTION_SYNCWARP, "cuaudit_on_warp_barrier"},
    {SANITIZER_INSTRUCTION_SHFL, "cuaudit_on_shuffle"},
    {SANITIZER_INSTRUCTION_CUDA_BARRIER, "cuaudit_on_split_barrier"},
    {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "cuaudit_on_async_copy"},
    {SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "cuaudit_on_matrix"},
    {SANITIZER_INSTRUCTION_CLUSTER_BARRIER_ARRIVE, "cuaudit_on_cluster_barrier"},
});

}  // namespace

bool Patcher::load_patches(Handle context) {
  if (const std::lock_guard guard(lock_); with_patches_.contains(context)) return true;
  if (library_.sanitizerAddPatches(&cuaudit_patch_image, as_pointer<CUcontext>(context)) != SANITIZER_SUCCESS)
    return false;
  const std::lock_guard guard(lock_);
  with_patches_.insert(context);
  return true;
}

void Patcher::forget(Handle context) {
  const std::lock_guard guard(lock_);
  with_patches_.erase(context);
}

bool Patcher::patch(Handle context, Handle module) {
  const auto choose = [&](const auto& patch) {
    return library_.sanitizerPatchInstructions(patch.first, as_pointer<CUmodule>(module), patch.second) ==
           SANITIZER_SUCCESS;
  };
  if (!load_patches(context) || !std::ranges::all_of(patches, choose)) return false;
  if (library_.sanitizerPatchModule(as_pointer<CUmodule>(module)) == SANITIZER_SUCCESS) return true;
  unpatch(module);
  return false;
}

bool Patcher::attach(const probe::StartingLaunch& launch, Address control) {
  const auto& data = *static_cast<const Sanitizer_LaunchData*>(launch.details);
  return library_.sanitizerSetLaunchCallbackData(data.hLaunch, data.function, data.hStream, as_pointer(control)) ==
         SANITIZER_SUCCESS;
}

std::optional<Address> Patcher::address_of(Handle module, const std::string& symbol) {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  const SanitizerResult result =
      library_.sanitizerGetFunctionPcAndSize(as_pointer<CUmodule>(module), symbol.c_str(), &start, &size);
  return result == SANITIZER_SUCCESS && start != 0 ? std::optional(Address{start}) : std::nullopt;
}

}  // namespace cuaudit::sanitizer
