// The device functions that the Sanitizer API calls before each instruction of a traced kernel. Tests compile them
// for the host too.
#include "core/probe/trace/layout.h"

namespace cuaudit::probe {
namespace {

using trace::Record;
using trace::Step;
using Word = unsigned long long;

// As in sanitizer_patching.h.
constexpr int go_on = 0;
constexpr std::uint32_t reads = 1, writes = 2, prefetches = 8;

#define CUAUDIT_INLINE __device__ __forceinline__

CUAUDIT_INLINE std::uint32_t own_thread() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
CUAUDIT_INLINE std::uint32_t own_block() { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }
CUAUDIT_INLINE int own_lane() { return static_cast<int>(own_thread() % 32); }
CUAUDIT_INLINE std::uint32_t own_multiprocessor() {
  std::uint32_t number = 0;
#ifdef __CUDA_ARCH__
  asm volatile("mov.u32 %0, %%smid;" : "=r"(number));
#endif
  return number;
}
CUAUDIT_INLINE Word* atomic(std::uint64_t& word) { return reinterpret_cast<Word*>(&word); }
template <class T>
CUAUDIT_INLINE T fresh(const T& value) {
  return *const_cast<const volatile T*>(&value);
}

// The lanes that enter a patch together leave it together. A lane that fences lets the others run ahead, and the kernel
// would then go on with its warp split where its compiler assumed that it is whole.
struct Convergence {
  unsigned lanes = __activemask();

  CUAUDIT_INLINE ~Convergence() { __syncwarp(lanes); }
};

CUAUDIT_INLINE bool is_recorded(const TraceControl& control) {
  const BlockSample& sample = control.sample;
  return sample.has(0, blockIdx.x, gridDim.x) && sample.has(1, blockIdx.y, gridDim.y) &&
         sample.has(2, blockIdx.z, gridDim.z) &&
         fresh(control.record_count) < control.record_limit / (own_block() < control.favoured_blocks ? 1 : 2);
}

CUAUDIT_INLINE Record record_of(Step step, std::uint64_t pc, std::uint64_t address, std::uint32_t size, bool shared) {
  return {address,
          0,
          static_cast<std::uint32_t>(pc),
          own_block(),
          static_cast<std::uint16_t>(own_thread()),
          static_cast<std::uint16_t>((1U << size) - 1),
          step,
          static_cast<std::uint8_t>(size),
          shared,
          false};
}

CUAUDIT_INLINE void append(TraceControl& control, const Record& record) {
  const unsigned lanes = __activemask();
  const int leader = __ffs(lanes) - 1;
  std::uint32_t index = own_lane() == leader ? atomicAdd(&control.record_count, __popc(lanes)) : 0;
  index = __shfl_sync(lanes, index, leader) + __popc(lanes & ((1U << own_lane()) - 1));
  if (index < control.record_limit) control.records[index] = record;
}

CUAUDIT_INLINE std::uint64_t load(const void* address, std::uint32_t size) {
  if (size == 1) return *static_cast<const volatile std::uint8_t*>(address);
  if (size == 2) return *static_cast<const volatile std::uint16_t*>(address);
  if (size == 4) return *static_cast<const volatile std::uint32_t*>(address);
  const auto* units = static_cast<const volatile std::uint64_t*>(address);
  if (size == 8) return units[0];
  // The exponents of the first half stay as they are, whatever the type.
  return units[0] ^ ((units[1] ^ units[1] >> 32U) * 0x9E3779B97F4A7C15U >> 12U & 0x000F007F007F007FU);
}

// Sizes are powers of two. A remainder of 64 bits would be a call.
CUAUDIT_INLINE bool is_aligned(const Record& access) { return (access.address & (access.size - 1U)) == 0; }

CUAUDIT_INLINE Step step_of(std::uint32_t flags) {
  return (flags & writes) == 0 ? Step::read : (flags & reads) == 0 ? Step::write : Step::atomic;
}

// `data` is what a write stores, or the mask of the bytes of a read that are used.
CUAUDIT_INLINE Record access_of(std::uint64_t pc, std::uint64_t address, std::uint32_t size, std::uint32_t flags,
                                const void* data, bool shared) {
  Record access = record_of(step_of(flags), pc, address, size, shared);
  if (data != nullptr && access.step == Step::read) access.used &= *static_cast<const std::uint32_t*>(data);
  if (data != nullptr && access.step == Step::write) access.value = load(data, size);
  return access;
}

CUAUDIT_INLINE void count_stored_poison(TraceControl& control, const Record& access, const void* data) {
  if (access.step != Step::write || data == nullptr) return;
  const std::uint32_t width = access.size < 4 ? access.size : 4;
  std::uint32_t bytes = 0;
  for (std::uint32_t at = 0; at < access.size; at += width) {
    const std::uint64_t poison = nan_poison >> 8 * (access.address % 2) & UINT64_MAX >> (64 - 8 * width);
    if (load(static_cast<const char*>(data) + at, width) == poison) bytes += width;
  }
  if (bytes != 0) atomicAdd(atomic(control.poison_stored), bytes);
}

CUAUDIT_INLINE void publish(TraceControl& control, const Record& access, bool is_poison) {
  const std::uint32_t index = atomicAdd(&control.offence_count, 1);
  Offence& offence = control.offences[index % offence_limit];
  offence = {access, is_poison ? 1U : 0U, 0};
  __threadfence_system();
  offence.number = index + 1;
  __threadfence_system();
}

// The first thread to get here tells the host. The others must not fault before it has.
CUAUDIT_INLINE void keep_stray(TraceControl& control, Use& use, const Record& access) {
  constexpr int patience = 100000;
  if (fresh(use.published) == 0 && atomicCAS(&use.published, 0, 1) == 0) {
    publish(control, access, false);
    atomicExch(&use.published, 2);
  }
  for (int i = 0; i < patience && fresh(use.published) != 2; i++) {
  }
}

// Null if the table is full.
CUAUDIT_INLINE Use* use_of(TraceControl& control, const Record& access, Place place) {
  constexpr std::uint32_t tries = 64;
  const std::uint64_t key = key_of(access.instruction, place, own_multiprocessor() % use_copies);
  const auto start = static_cast<std::uint32_t>(key * 0x9E3779B97F4A7C15U >> 40U);
  for (std::uint32_t i = 0; i < tries; i++) {
    Use& use = control.uses[(start + i) % use_limit];
    std::uint64_t found = use.key;
    if (found == 0) found = atomicCAS(atomic(use.key), 0, key);
    if (found == 0) use.first = access;
    if (found == 0 || found == key) return &use;
  }
  control.uses_lost = 1;
  return nullptr;
}

// The lanes that share a use add to it together.
CUAUDIT_INLINE void count(TraceControl& control, Use& use, const Record& access, bool poisoned) {
  const unsigned lanes = __match_any_sync(__activemask(), reinterpret_cast<Word>(&use));
  const int first = __ffs(lanes) - 1;
  const int last = 31 - __clz(lanes);
  const bool leads = own_lane() == first;
  const bool is_lower = access.address < __shfl_sync(lanes, access.address, first) || leads;
  const bool is_higher = access.address > __shfl_sync(lanes, access.address, last) || own_lane() == last;
  if (is_lower && ~access.address > use.low && ~access.address > atomicMax(atomic(use.low), ~access.address))
    control.progress = ~static_cast<std::uint32_t>(access.address);
  if (is_higher && access.address > use.high && access.address > atomicMax(atomic(use.high), access.address))
    control.progress = static_cast<std::uint32_t>(access.address);
  if (leads) atomicAdd(atomic(use.count), __popc(lanes));
  const auto add_edge = [&](int axis, bool is_last) {
    const int threads = __popc(__ballot_sync(lanes, is_last));
    if (leads && threads != 0) atomicAdd(&use.edges[axis], threads);
  };
  if (access.step == Step::write) {
    add_edge(0, blockIdx.x + 1 == gridDim.x && threadIdx.x + 1 == blockDim.x);
    add_edge(1, gridDim.y * blockDim.y > 1 && blockIdx.y + 1 == gridDim.y && threadIdx.y + 1 == blockDim.y);
    add_edge(2, gridDim.z * blockDim.z > 1 && blockIdx.z + 1 == gridDim.z && threadIdx.z + 1 == blockDim.z);
    return;
  }
  const unsigned readers = __ballot_sync(lanes, poisoned);
  if (own_lane() == __ffs(readers) - 1 && atomicAdd(atomic(use.poisoned), __popc(readers)) == 0) {
    use.first_poisoned = access;
    publish(control, access, true);
  }
}

// Returns whether all that the read uses is poison, and marks the regions that it gets a pointer to.
CUAUDIT_INLINE bool examine_read(TraceControl& control, const Region& region, const Record& access) {
  if (region.poisoned == 0 && access.size < unit_size) return false;
  bool poisoned = region.poisoned != 0 && access.used != 0;
  for (std::uint32_t at = 0; at < access.size; at += unit_size) {
    if ((access.used >> at & 0xFFU) == 0) continue;
    const std::uint64_t address = access.address + at;
    const std::uint64_t unit = load(reinterpret_cast<const void*>(address - address % unit_size), unit_size);
    poisoned = poisoned && is_poison(region, address, access.size, unit);
    if (access.size < unit_size || unit < control.regions[0].begin || unit >> 48U != 0) continue;
    const Place target = place_of(control.regions, control.region_count, unit, 1);
    if (is_region(target) && control.regions[target / 2].pointed_to == 0) control.regions[target / 2].pointed_to = 1;
  }
  return poisoned;
}

CUAUDIT_INLINE void on_global(TraceControl& control, Record access, const void* data) {
  const bool aligned = is_aligned(access);
  // A wide read may take in bytes behind a buffer that the kernel does not use.
  const std::uint32_t used = access.used != 0 ? 32 - __clz(access.used) : 1;
  const Place place = place_of(control.regions, control.region_count, access.address, used);
  const bool is_safe = aligned && is_region(place);
  const bool poisoned =
      is_safe && access.step != Step::write && examine_read(control, control.regions[place / 2], access);
  count_stored_poison(control, access, data);
  if (Use* use = use_of(control, access, place)) {
    count(control, *use, access, poisoned);
    if (!is_safe) keep_stray(control, *use, access);
  }
  if (!aligned || !is_recorded(control)) return;
  if (is_safe && access.step != Step::atomic) {
    const std::uint64_t held = load(reinterpret_cast<const void*>(access.address), access.size);
    if (access.step == Step::read) access.value = held;
    access.silent = access.step == Step::write && data != nullptr && held == access.value;
  }
  append(control, access);
}

CUAUDIT_INLINE void on_shared(TraceControl& control, Record access, const void* data) {
  // In a cluster the top byte is the block's rank.
  access.address &= 0xFFFFFFU;
  // The driver and cooperative groups use the start of what is reserved, and a negative index lands in its end.
  constexpr std::uint32_t in_front = 256;
  if (access.address + in_front < control.shared_begin) return;
  access.address -= control.shared_begin;
  if (!is_aligned(access) || access.address >= control.shared_size ||
      access.address + (access.used != 0 ? 32 - __clz(access.used) : 1) > control.shared_size) {
    if (Use* use = use_of(control, access, past_shared_memory)) {
      count(control, *use, access, false);
      keep_stray(control, *use, access);
    }
    return;
  }
  count_stored_poison(control, access, data);
  if (is_recorded(control)) append(control, access);
}

CUAUDIT_INLINE int on_barrier(void* data, Step step, std::uint64_t pc, std::uint64_t detail) {
  auto* control = static_cast<TraceControl*>(data);
  if (control == nullptr || !is_recorded(*control)) return go_on;
  Record record = record_of(step, pc, detail, 0, false);
  const unsigned lanes = __activemask();
  record.value = __match_any_sync(lanes, pc) & __match_any_sync(lanes, detail);
  if (own_lane() == __ffsll(record.value) - 1) append(*control, record);
  return go_on;
}

}  // namespace

// `control` is null in a launch that shares the patched module with the traced one.

extern "C" __device__ __noinline__ int cuaudit_on_global(void* control, std::uint64_t pc, void* address,
                                                         std::uint32_t size, std::uint32_t flags, const void* data) {
  const Convergence lanes;
  if (control != nullptr && (flags & prefetches) == 0 && size != 0 && size <= 16) {
    on_global(*static_cast<TraceControl*>(control),
              access_of(pc, reinterpret_cast<std::uint64_t>(address), size, flags, data, false), data);
  }
  return go_on;
}

extern "C" __device__ __noinline__ int cuaudit_on_shared(void* control, std::uint64_t pc, void* address,
                                                         std::uint32_t size, std::uint32_t flags, const void* data) {
  const Convergence lanes;
  if (control != nullptr && size != 0 && size <= 16) {
    on_shared(*static_cast<TraceControl*>(control),
              access_of(pc, reinterpret_cast<std::uint64_t>(address), size, flags, data, true), data);
  }
  return go_on;
}

extern "C" __device__ __noinline__ int cuaudit_on_async_copy(void* control, std::uint64_t pc, void* from,
                                                             std::uint32_t to, std::uint32_t size) {
  if (control == nullptr) return go_on;
  const Convergence lanes;
  // It may read fewer bytes than it writes, and the rest may lie behind the buffer.
  Record source = record_of(Step::read, pc, reinterpret_cast<std::uint64_t>(from), 1, false);
  source.used = 0;
  if (from != nullptr) on_global(*static_cast<TraceControl*>(control), source, nullptr);
  on_shared(*static_cast<TraceControl*>(control), record_of(Step::async_write, pc, to, size, true), nullptr);
  return go_on;
}

extern "C" __device__ __noinline__ int cuaudit_on_block_barrier(void* control, std::uint64_t pc, std::uint32_t,
                                                                std::uint32_t threads, std::uint32_t) {
  const bool is_whole = threads >= blockDim.x * blockDim.y * blockDim.z;
  return on_barrier(control, Step::block_barrier, pc, is_whole ? 0 : threads);
}

extern "C" __device__ __noinline__ int cuaudit_on_warp_barrier(void* control, std::uint64_t pc, std::uint32_t lanes) {
  return on_barrier(control, Step::warp_barrier, pc, lanes);
}

// The API does not give a shuffle's mask.
extern "C" __device__ __noinline__ int cuaudit_on_shuffle(void* control, std::uint64_t pc) {
  return on_barrier(control, Step::warp_barrier, pc, __activemask());
}

extern "C" __device__ __noinline__ int cuaudit_on_cluster_barrier(void* control, std::uint64_t pc) {
  return on_barrier(control, Step::cluster_barrier, pc, 0);
}

extern "C" __device__ __noinline__ int cuaudit_on_split_barrier(void* control, std::uint64_t pc, void* barrier,
                                                                std::uint32_t, std::uint32_t) {
  if (control != nullptr) static_cast<TraceControl*>(control)->copies_unseen = 1;
  return on_barrier(control, Step::split_barrier, pc, reinterpret_cast<std::uint64_t>(barrier));
}

// stmatrix writes shared memory with no other sign.
extern "C" __device__ __noinline__ int cuaudit_on_matrix(void* control, std::uint64_t pc, std::uint32_t address,
                                                         std::uint32_t, std::uint32_t flags, std::uint32_t count,
                                                         const void*) {
  if (control != nullptr && (flags & writes) != 0 && own_lane() < static_cast<int>(8 * count))
    on_shared(*static_cast<TraceControl*>(control), record_of(Step::async_write, pc, address, 16, true), nullptr);
  return go_on;
}

}  // namespace cuaudit::probe
