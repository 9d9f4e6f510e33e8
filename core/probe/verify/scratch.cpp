#include "core/probe/verify/scratch.h"

#include <algorithm>
#include <utility>

#include "core/model/event.h"
#include "core/probe/driver/headroom.h"
#include "core/probe/probes.h"
#include "core/probe/verify/gates.h"

// The fat binary of kernels.cu.
asm(".pushsection .rodata\n.balign 16\n.hidden cuaudit_digest_image\ncuaudit_digest_image: .incbin "
    "\"" CUAUDIT_KERNEL_IMAGE "\"\n.popsection");
extern "C" const std::byte cuaudit_digest_image;

namespace cuaudit::probe {
namespace {

CUstream new_urgent_stream(const Driver& api) {
  constexpr int highest_priority = -100;  // the driver takes the nearest that it has
  CUstream made = nullptr;
  return api.cuStreamCreateWithPriority(&made, CU_STREAM_NON_BLOCKING, highest_priority) == CUDA_SUCCESS ? made
                                                                                                         : nullptr;
}

}  // namespace

Scratch::Scratch(Current owner)
    : home(owner),
      multiprocessors(
          static_cast<unsigned>(std::max(1, device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, owner.device)))),
      shares_managed_memory(device_attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, owner.device) != 0) {}

CUfunction Scratch::kernel() const {
  return shares_managed_memory || !probes().has_managed_memory ? kernel_.load(std::memory_order_acquire) : nullptr;
}

// The driver gets memory for about 40 streams at a time, and waits for all running kernels when it does. So cuaudit's
// are all made now, and the spare ones that it destroys leave the program as many as it has natively. Each takes
// half a MiB, so a GPU that is nearly full gets only a few.
void Scratch::make_streams(const Driver& api) {
  constexpr Bytes ample_memory = Bytes{1} << 30U;
  const bool has_room = has_headroom(api, ample_memory);
  const std::size_t side_stream_count = has_room ? 64 : 8;
  const std::size_t spare_count = has_room ? 48 : 0;
  std::vector<CUstream> made(1 + side_stream_count + spare_count);
  std::ranges::generate(made, [&] { return new_urgent_stream(api); });
  std::erase(made, nullptr);
  for (; made.size() > 1 + side_stream_count; made.pop_back()) api.cuStreamDestroy(made.back());
  if (made.empty()) return;
  own_stream_ = made.front();
  for (CUstream side : std::span(made).subspan(1)) side_streams_.push_back({side});
}

void Scratch::load_kernel(const Driver& api) {
  const RelaxedCapture relaxed(api);
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  load_failure_ = Status{static_cast<int>(api.cuModuleLoadData(&module, &cuaudit_digest_image))};
  if (load_failure_ == Status::success &&
      api.cuModuleGetFunction(&function, module, "cuaudit_digest") == CUDA_SUCCESS &&
      api.cuModuleGetFunction(&table_kernel_, module, "cuaudit_digest_table") == CUDA_SUCCESS &&
      api.cuModuleGetFunction(&summary_kernel_, module, "cuaudit_summary") == CUDA_SUCCESS &&
      api.cuModuleGetFunction(&poison_kernel_, module, "cuaudit_poison") == CUDA_SUCCESS && slots.take(api)) {
    api.cuModuleGetGlobal(&spare_word_, nullptr, module, "cuaudit_spare_word");
    make_streams(api);
    kernel_.store(function, std::memory_order_release);
  }
}

std::shared_ptr<Scratch> Scratch::current(bool idle) {
  const Driver* api = driver();
  const Current now = current_context();
  if (api == nullptr || now.device < 0) return nullptr;
  unsigned long long id = 0;
  api->cuCtxGetId(as_pointer<CUcontext>(now.context), &id);
  std::shared_ptr<Scratch> scratch = probes().scratch.find(now, id);
  if (idle && !scratch->tried_.load(std::memory_order_relaxed) && has_headroom(*api) && !scratch->tried_.exchange(true))
    scratch->load_kernel(*api);
  return scratch;
}

std::shared_ptr<Scratch> ScratchTable::find(Current context, unsigned long long id) {
  const std::lock_guard guard(lock_);
  Entry& entry = entries_[context.context];
  if (entry.scratch == nullptr || entry.id != id) entry = {id, std::make_shared<Scratch>(context)};
  return entry.scratch;
}

void ScratchTable::forget(const Reset& reset) {
  const std::lock_guard guard(lock_);
  std::erase_if(entries_,
                [&](const auto& entry) { return reset.ends(entry.first, entry.second.scratch->home.device); });
}

Scratch::StreamKey Scratch::key_of(CUstream stream) {
  return {stream, handle_of(stream) == per_thread_stream ? std::this_thread::get_id() : std::thread::id()};
}

CUstream Scratch::side_stream(CUstream stream, const std::shared_ptr<Gate>& gate) {
  const auto is_idle = [](const SideStream& side) {
    const std::shared_ptr<Gate> latest = side.latest.lock();
    return latest == nullptr || latest->is_done();
  };
  const std::lock_guard guard(lock_);
  auto side = std::ranges::find(side_streams_, key_of(stream), &SideStream::serves);
  if (side == side_streams_.end()) side = std::ranges::find_if(side_streams_, is_idle);
  if (side_streams_.empty()) return nullptr;
  // The one that was taken longest ago is the likeliest to be free soon.
  if (side == side_streams_.end())
    side = std::rotate(side_streams_.begin(), side_streams_.begin() + 1, side_streams_.end());
  side->serves = key_of(stream);
  side->latest = gate;
  return side->handle;
}

Block Scratch::large_block(const Driver& api, bool for_staging) {
  for (LargeBlocks& each : std::span(large_blocks_).first(large_blocks_.size() / (for_staging ? 1 : 2))) {
    if (Block block = each.pool.take(api)) return block;
  }
  return {};
}

std::shared_ptr<StagingBuffer> Scratch::staging_buffer(const Driver& api, CUstream stream) {
  const std::lock_guard guard(lock_);
  std::erase_if(staging_buffers_, [](const auto& entry) { return entry.second.expired(); });
  auto& known = staging_buffers_[key_of(stream)];
  std::shared_ptr<StagingBuffer> staged = known.lock();
  if (staged != nullptr) return staged;
  staged = std::make_shared<StagingBuffer>();
  staged->block = large_block(api, true);
  if (staged->block == nullptr) return nullptr;
  known = staged;
  return staged;
}

}  // namespace cuaudit::probe
