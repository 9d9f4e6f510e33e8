#include "core/probe/verify/scratch.h"

#include <utility>

#include "core/model/event.h"
#include "core/probe/driver/headroom.h"

// The fat binary of digest_kernel.cu.
asm(".pushsection .rodata\n.balign 16\n.hidden cuaudit_digest_image\ncuaudit_digest_image: .incbin "
    "\"" CUAUDIT_KERNEL_IMAGE "\"\n.popsection");
extern "C" const std::byte cuaudit_digest_image;

namespace cuaudit::probe {
namespace {

// A handle is reused by the next context, and an id never is.
struct Contexts {
  std::mutex lock;
  std::map<Handle, std::pair<unsigned long long, std::shared_ptr<Scratch>>> scratch;
};

Contexts& contexts() {
  static auto& all = *new Contexts;
  return all;
}

}  // namespace

Scratch::Scratch(Current owner)
    : home(owner),
      multiprocessors(
          static_cast<unsigned>(std::max(1, device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, owner.device)))),
      shares_managed_memory(device_attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, owner.device) != 0) {}

void Scratch::load_kernel(const Driver& api) {
  const RelaxedCapture relaxed(api);
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  if (api.cuModuleLoadData(&module, &cuaudit_digest_image) == CUDA_SUCCESS &&
      api.cuModuleGetFunction(&function, module, "cuaudit_digest") == CUDA_SUCCESS && slots.take(api)) {
    kernel_.store(function, std::memory_order_release);
  }
  CUdeviceptr relay = 0;
  if (function != nullptr && api.cuModuleGetGlobal(&relay, nullptr, module, "cuaudit_relay") == CUDA_SUCCESS)
    relay_blocks.stock(as_pointer<std::byte*>(Address{relay}));
}

std::shared_ptr<Scratch> Scratch::current(bool idle) {
  const Driver* api = driver();
  const Current now = current_context();
  if (api == nullptr || now.device < 0) return nullptr;
  unsigned long long id = 0;
  api->cuCtxGetId(as_pointer<CUcontext>(now.context), &id);
  std::shared_ptr<Scratch> scratch;
  {
    const std::lock_guard guard(contexts().lock);
    auto& entry = contexts().scratch[now.context];
    if (entry.second == nullptr || entry.first != id) entry = {id, std::make_shared<Scratch>(now)};
    scratch = entry.second;
  }
  if (idle && !scratch->tried_.load(std::memory_order_relaxed) && has_headroom(*api) && !scratch->tried_.exchange(true))
    scratch->load_kernel(*api);
  return scratch;
}

void Scratch::forget(Handle context) {
  const std::lock_guard guard(contexts().lock);
  contexts().scratch.erase(context);
}

std::shared_ptr<StagingBuffer> Scratch::staged(const Driver& api, CUstream stream) {
  const std::lock_guard guard(lock_);
  std::erase_if(staging_buffers_, [](const auto& entry) { return entry.second.expired(); });
  auto& known = staging_buffers_[{
      stream, handle_of(stream) == per_thread_stream ? std::this_thread::get_id() : std::thread::id()}];
  std::shared_ptr<StagingBuffer> staged = known.lock();
  if (staged != nullptr) return staged;
  staged = std::make_shared<StagingBuffer>();
  staged->block = large_blocks.take(api);
  if (staged->block == nullptr) return nullptr;
  known = staged;
  return staged;
}

}  // namespace cuaudit::probe
