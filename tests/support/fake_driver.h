// A stand-in for the driver, for tests of cuaudit's own logic. It proves nothing about a GPU.
#pragma once

#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <map>

#include "core/probe/probes.h"

namespace cuaudit::test {

// Its device memory is host memory, it has one context, and it cannot load a kernel. Probes use it while it lives.
class FakeDriver {
 public:
  static constexpr Handle context{0x100};

  FakeDriver();
  FakeDriver(const FakeDriver&) = delete;
  FakeDriver& operator=(const FakeDriver&) = delete;
  ~FakeDriver();

  void* allocate(std::size_t size, CUmemorytype type = CU_MEMORYTYPE_DEVICE);

  // Runs that many of the operations that were queued while `paused` was set.
  void run(std::size_t count);

  int device = 0;  // of the context
  bool paused = false;
  std::deque<std::function<void()>> queued;

 private:
  struct Block {
    std::vector<std::byte> bytes;
    CUmemorytype type;
  };

  static void* entry_point(const char* name);
  static CUresult queue(std::function<void()> operation);
  static CUresult describe(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr pointer);

  const probe::Driver table_{entry_point};
  std::list<Block> blocks_;
};

}  // namespace cuaudit::test
