#include "tests/support/fake_driver.h"

#include "core/probe/driver/pointers.h"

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
  probe::replace_probes(nullptr);
  current = nullptr;
}

void* FakeDriver::allocate(std::size_t size, CUmemorytype type) {
  probe::memory_changed();
  return blocks_.emplace_back(Block{std::vector<std::byte>(size), type}).bytes.data();
}

void FakeDriver::run(std::size_t count) {
  for (; count > 0; count--) {
    queued.front()();
    queued.pop_front();
  }
}

CUresult FakeDriver::queue(std::function<void()> operation) {
  current->queued.push_back(std::move(operation));
  if (!current->paused) current->run(current->queued.size());
  return CUDA_SUCCESS;
}

CUresult FakeDriver::describe(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr pointer) {
  for (const Block& block : current->blocks_) {
    const Range range{address_of(block.bytes.data()), block.bytes.size()};
    for (unsigned i = 0; i < count && range.contains(Address{pointer}); i++) {
      if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) give(values[i], block.type);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) give(values[i], 0);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) give(values[i], range.begin);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) give(values[i], range.size);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT) give(values[i], context);
      if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) give(values[i], pointer);
    }
  }
  return CUDA_SUCCESS;
}

void* FakeDriver::entry_point(const char* name) {
  static const std::map<std::string_view, void*> functions{
      {"cuCtxGetCurrent", function([](void* result) { return give(result, context); })},
      {"cuCtxGetDevice", function([](void* result) { return give(result, current->device); })},
      {"cuPointerGetAttributes", reinterpret_cast<void*>(&describe)},
      {"cuMemGetInfo_v2", function([](void* available, void* /*total*/) { return give(available, SIZE_MAX); })},
      {"cuMemHostRegister_v2", function([](void*, std::size_t, unsigned) { return CUDA_SUCCESS; })},
      {"cuMemHostGetDevicePointer_v2",
       function([](void* result, void* host, unsigned) { return give(result, address_of(host)); })},
      {"cuStreamIsCapturing",
       function([](CUstream, void* result) { return give(result, CU_STREAM_CAPTURE_STATUS_NONE); })},
      {"cuStreamQuery",
       function([](CUstream) { return current->queued.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; })},
      {"cuStreamSynchronize", function([](CUstream) { return queue([] {}); })},
      {"cuMemcpyAsync", function([](void* to, void* from, std::size_t size, CUstream) {
         return queue([=] { std::memcpy(to, from, size); });
       })},
      {"cuStreamWriteValue32_v2",
       function([](CUstream, void* word, std::uint32_t value, unsigned) { return queue([=] { give(word, value); }); })},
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
