#include "tests/support/host_patches.h"

#include <bit>
#include <utility>

// CUDA's built-ins, for a warp in which one lane is active.
namespace cuaudit::probe {
namespace {

Dim3 threadIdx, blockIdx, blockDim, gridDim;

unsigned __activemask() { return 1U << threadIdx.x % 32; }
int __ffs(std::uint64_t bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }
int __ffsll(std::uint64_t bits) { return __ffs(bits); }
int __popc(unsigned bits) { return std::popcount(bits); }
int __clz(unsigned bits) { return std::countl_zero(bits); }
void __syncwarp(unsigned /*lanes*/) {}
unsigned __ballot_sync(unsigned lanes, bool vote) { return vote ? lanes : 0; }
unsigned __match_any_sync(unsigned lanes, std::uint64_t /*value*/) { return lanes; }
void __threadfence_system() {}

template <class T>
T __shfl_sync(unsigned /*lanes*/, T value, int /*lane*/) {
  return value;
}
template <class T>
T atomicExch(T* word, std::type_identity_t<T> value) {
  return std::exchange(*word, value);
}
template <class T>
T atomicAdd(T* word, std::type_identity_t<T> value) {
  return atomicExch(word, *word + value);
}
template <class T>
T atomicMax(T* word, std::type_identity_t<T> value) {
  return atomicExch(word, std::max(*word, value));
}
template <class T>
T atomicCAS(T* word, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return atomicExch(word, *word == expected ? value : *word);
}

}  // namespace
}  // namespace cuaudit::probe

#undef __device__
#undef __forceinline__
#undef __noinline__
#define __device__
#define __forceinline__ inline
#define __noinline__
#include "core/probe/trace/patches.cu"

namespace cuaudit::test {

HostPatches::HostPatches(const Launch& launch, std::span<const state::TracedRegion> regions)
    : grid_(launch.grid),
      block_(launch.block),
      regions_(regions.size()),
      uses_(probe::use_limit),
      offences_(probe::offence_limit),
      records_(1U << 16U) {
  std::ranges::transform(regions, regions_.begin(), probe::region_of);
  control_ = {.regions = regions_.data(),
              .uses = uses_.data(),
              .records = records_.data(),
              .offences = offences_.data(),
              .region_count = static_cast<std::uint32_t>(regions_.size()),
              .record_limit = static_cast<std::uint32_t>(records_.size()),
              .favoured_blocks = 1,
              .sample = probe::sample_of(grid_, block_)};
}

void HostPatches::enter(unsigned block, unsigned thread) const {
  probe::gridDim = grid_;
  probe::blockDim = block_;
  probe::blockIdx = {block, 0, 0};
  probe::threadIdx = {thread, 0, 0};
}

void HostPatches::access(std::uint32_t instruction, trace::Step step, void* address, std::uint32_t size,
                         const void* stored) {
  const std::uint32_t flags =
      (step != trace::Step::write ? probe::reads : 0) | (step != trace::Step::read ? probe::writes : 0);
  probe::cuaudit_on_global(&control_, instruction, address, size, flags, stored);
}

probe::RawTrace HostPatches::trace() const {
  return {&control_, uses_, regions_, offences_,
          std::span(records_).first(std::min(control_.record_count, control_.record_limit))};
}

}  // namespace cuaudit::test
