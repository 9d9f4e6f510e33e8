// A stand-in for the driver, for tests of cuaudit's own logic. It proves nothing about a GPU.
#pragma once

#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <map>

#include "core/probe/probes.h"
#include "tests/support/fake_gpu.h"

namespace cuaudit::test {

// Its device memory is host memory. Probes use it while it lives. Until `gpu` is set it has a single queue, which runs
// at once unless it is paused, and it cannot load a kernel.
class FakeDriver {
 public:
  static constexpr Handle context{0x100};

  FakeDriver();
  FakeDriver(const FakeDriver&) = delete;
  FakeDriver& operator=(const FakeDriver&) = delete;
  ~FakeDriver();

  void* allocate(std::size_t size, CUmemorytype type = CU_MEMORYTYPE_DEVICE);
  static CUstream new_stream();

  // Runs that many of the operations that were queued while `paused` was set.
  void run(std::size_t count);

  static constexpr int multiprocessors = 16;
  static constexpr Handle context_on_next_gpu{0x300};
  static constexpr Handle module{0x400};  // of every kernel

  int device = 0;  // of the context
  Handle current_context = context;
  std::size_t free_memory = SIZE_MAX;
  bool concurrent_managed_access = true;
  std::atomic<bool> is_full{false};  // no kernel of cuaudit's finds a multiprocessor
  std::atomic<int> own_launches{0}, context_waits{0};
  std::atomic<Handle> latest_launch_context{};
  bool paused = false;
  std::deque<std::function<void()>> queued;
  std::unique_ptr<FakeGpu> gpu;

 private:
  struct Block {
    std::vector<std::byte> bytes;
    Range range;  // within them, aligned as the driver aligns
    CUmemorytype type;
    Handle context;
  };

  static void* entry_point(const char* name);
  static CUresult queue(CUstream stream, std::function<void()> operation);
  static CUresult launch(const char* name, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                         unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** arguments,
                         void** extra);
  static CUresult describe(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr pointer);

  const probe::Driver table_{entry_point};
  std::vector<Handle> pushed_over_;
  std::list<Block> blocks_;
  std::mutex blocks_lock_;
};

}  // namespace cuaudit::test
