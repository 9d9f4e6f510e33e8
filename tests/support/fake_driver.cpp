#include "tests/support/fake_driver.h"

#include <utility>
#include "core/probe/driver/pointers.h"
#include "tests/support/fake_kernels.h"

namespace cuaudit::test {
namespace {

FakeDriver* current = nullptr;

template <class Value>
CUresult give(void* result, Value value) {
  std::memcpy(result, &value, sizeof value);
  return CUDA_SUCCESS;
}

template <class Lambda>
void* function(Lambda lambda) {
  return reinterpret_cast<void*>(+lambda);
}

}  // namespace

FakeDriver::FakeDriver() {
  current = this;
  probe::replace_probes(&table_);
}

FakeDriver::~FakeDriver() {
  gpu.reset();
  probe::probes().gates.cancel_host_steps();
  probe::replace_probes(nullptr);
  current = nullptr;
}

void* FakeDriver::allocate(std::size_t size, CUmemorytype type) {
  probe::memory_changed();
  const std::lock_guard guard(blocks_lock_);
  constexpr std::size_t alignment = 512;
  Block& block = blocks_.emplace_back(Block{std::vector<std::byte>(size + 2 * alignment), {}, type, current_context});
  block.range = {Address{(raw(address_of(block.bytes.data())) / alignment + 1) * alignment}, size};
  return as_pointer(block.range.begin);
}

CUstream FakeDriver::new_stream() {
  static std::atomic<std::uint64_t> next{0x1000};
  return as_pointer<CUstream>(Handle{next++});
}

void FakeDriver::run(std::size_t count) {
  for (; count > 0; count--) {
    queued.front()();
    queued.pop_front();
  }
}

CUresult FakeDriver::launch(const char* name, unsigned grid_x, unsigned grid_y, unsigned /*grid_z*/,
                            unsigned /*block_x*/, unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared*/,
                            CUstream stream, void** arguments, void** /*extra*/) {
  current->own_launches++;
  current->latest_launch_context = current->current_context;
  current->gpu->submit(
      stream, [run = fake_kernel(name, grid_x, grid_y, *arguments)] { return !current->is_full && (run(), true); });
  return CUDA_SUCCESS;
}

CUresult FakeDriver::queue(CUstream stream, std::function<void()> operation) {
  if (current->gpu != nullptr) {
    current->gpu->submit(stream, [operation] { return operation(), true; });
    return CUDA_SUCCESS;
  }
  current->queued.push_back(std::move(operation));
  if (!current->paused) current->run(current->queued.size());
  return CUDA_SUCCESS;
}

CUresult FakeDriver::describe(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr pointer) {
  const std::lock_guard guard(current->blocks_lock_);
  for (const Block& block : current->blocks_) {
    const Range range = block.range;
    for (unsigned i = 0; i < count && range.contains(Address{pointer}); i++) {
      if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) give(values[i], block.type);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
        give(values[i], block.type == CU_MEMORYTYPE_UNIFIED ? 1U : 0U);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) give(values[i], 0);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) give(values[i], range.begin);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) give(values[i], range.size);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT) give(values[i], block.context);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) give(values[i], pointer);
    }
  }
  return CUDA_SUCCESS;
}

void* FakeDriver::entry_point(const char* name) {
  static const std::map<std::string_view, void*> functions{
      {"cuCtxGetCurrent", function([](void* result) { return give(result, current->current_context); })},
      {"cuCtxSynchronize", function([] { return current->context_waits++, CUDA_SUCCESS; })},
      {"cuDeviceGetAttribute", function([](void* result, CUdevice_attribute attribute, int) {
         if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) return give(result, multiprocessors);
         if (attribute == CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)
           return give(result, current->concurrent_managed_access ? 1 : 0);
         return CUDA_ERROR_NOT_SUPPORTED;
       })},
      {"cuMemAlloc_v2", function([](void* result, std::size_t size) { return give(result, current->allocate(size)); })},
      {"cuModuleLoadData",
       function([](void*, void*) { return current->gpu != nullptr ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED; })},
      {"cuModuleGetFunction", function([](void* result, void*, const char* kernel) { return give(result, kernel); })},
      {"cuLaunchKernel", reinterpret_cast<void*>(&launch)},
      {"cuStreamCreateWithPriority",
       function([](void* result, unsigned, int) { return give(result, address_of(new_stream())); })},
      {"cuStreamWaitValue32_v2", function([](CUstream stream, std::uint32_t* word, std::uint32_t value, unsigned) {
         if (current->gpu == nullptr) return CUDA_ERROR_NOT_SUPPORTED;
         current->gpu->submit(
             stream, [=] { return static_cast<std::int32_t>(__atomic_load_n(word, __ATOMIC_SEQ_CST) - value) >= 0; },
             true);
         return CUDA_SUCCESS;
       })},
      {"cuCtxGetDevice", function([](void* result) {
         return give(result, current->device + (current->current_context == context_on_next_gpu ? 1 : 0));
       })},
      {"cuCtxPushCurrent_v2", function([](Handle next) {
         current->pushed_over_.push_back(std::exchange(current->current_context, next));
         return CUDA_SUCCESS;
       })},
      {"cuCtxPopCurrent_v2", function([](void*) {
         current->current_context = current->pushed_over_.back();
         current->pushed_over_.pop_back();
         return CUDA_SUCCESS;
       })},
      {"cuPointerGetAttributes", reinterpret_cast<void*>(&describe)},
      {"cuMemGetInfo_v2",
       function([](void* available, void* /*total*/) { return give(available, current->free_memory); })},
      {"cuMemHostRegister_v2", function([](void*, std::size_t, unsigned) { return CUDA_SUCCESS; })},
      {"cuMemHostGetDevicePointer_v2",
       function([](void* result, void* host, unsigned) { return give(result, address_of(host)); })},
      {"cuStreamIsCapturing",
       function([](CUstream, void* result) { return give(result, CU_STREAM_CAPTURE_STATUS_NONE); })},
      {"cuStreamQuery", function([](CUstream stream) {
         const bool idle = current->gpu != nullptr ? current->gpu->is_idle(stream) : current->queued.empty();
         return idle ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
       })},
      {"cuStreamSynchronize", function([](CUstream stream) {
         return current->gpu == nullptr || current->gpu->wait(stream) ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_TIMEOUT;
       })},
      {"cuMemcpyAsync", function([](void* to, void* from, std::size_t size, CUstream stream) {
         return queue(stream, [=] { std::memcpy(to, from, size); });
       })},
      {"cuStreamWriteValue32_v2", function([](CUstream stream, void* word, std::uint32_t value, unsigned) {
         return queue(stream, [=] { give(word, value); });
       })},
      {"cuMemsetD8Async", function([](void* to, unsigned char value, std::size_t size, CUstream stream) {
         return queue(stream, [=] { std::memset(to, value, size); });
       })},
      {"cuFuncGetAttribute", function([](void* result, CUfunction_attribute, void*) { return give(result, 0); })},
      {"cuFuncGetModule", function([](void* result, void*) { return give(result, module); })},
      // Every kernel takes one pointer.
      {"cuFuncGetParamInfo", function([](void*, std::size_t index, std::size_t* offset, std::size_t* size) {
         *offset = 0;
         *size = sizeof(void*);
         return index == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
       })},
  };
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

}  // namespace cuaudit::test
