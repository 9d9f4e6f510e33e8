#include "core/probe/trace/trace_memory.h"

#include <algorithm>
#include <cmath>

#include <utility>
#include "core/probe/driver/headroom.h"

namespace cuaudit::probe {

BlockSample sample_of(Dim3 grid, Dim3 block) {
  constexpr std::uint64_t all_threads_up_to = 65536;
  constexpr double sampled_threads = 32768;
  BlockSample sample{{1, 1, 1}, {1, 1, 1}};
  if (times(grid.volume(), block.volume()) <= all_threads_up_to) return sample;
  const std::array sizes{grid.x, grid.y, grid.z};
  std::array<std::size_t, 3> axes{0, 1, 2};
  std::ranges::sort(axes, {}, [&](std::size_t axis) { return sizes.at(axis); });
  // The shortest axis goes first, so that what it cannot use is left for the others.
  auto blocks = sampled_threads / static_cast<double>(block.volume());
  for (std::size_t i = 0; i < axes.size(); i++) {
    const std::size_t axis = axes.at(i);
    const std::uint32_t size = sizes.at(axis);
    const auto share = static_cast<std::uint32_t>(std::pow(blocks, 1.0 / static_cast<double>(axes.size() - i)));
    const std::uint32_t run = share >= 32 ? 8 : 2;
    const std::uint32_t wanted = std::max(share, 2 * run);
    blocks /= std::min(wanted, size);
    if (size <= wanted) continue;
    const std::uint32_t runs_before_last = wanted / run - 1;
    std::span(sample.run)[axis] = run;
    std::span(sample.period)[axis] = (size - 1) / runs_before_last + 1;
  }
  return sample;
}

Region region_of(const state::TracedRegion& region) {
  return {raw(region.range.begin), raw(region.range.end()), raw(region.unwritten.begin), raw(region.unwritten.end()),
          region.poisoned ? 1U : 0U};
}

Address TraceMemory::prepare(const Driver& api, CUstream stream, const Launch& launch,
                             std::span<const state::TracedRegion> regions, SharedMemory shared) {
  constexpr std::uint32_t favoured_threads = 512;
  if (stream == nullptr || regions.size() > region_limit) return {};
  if (device_ == 0 &&
      (!has_headroom(api, sizeof(OnDevice)) || api.cuMemAlloc(&device_, sizeof(OnDevice)) != CUDA_SUCCESS))
    return {};
  if (block_ == nullptr) block_ = pool_.take(api);
  if (block_ == nullptr) return {};

  auto& [control, uses, table] = host().mirror;
  std::fill_n(host().records.begin(), std::exchange(records_to_clear_, record_limit), trace::Record{});
  host().offences.fill({});
  std::ranges::transform(regions, table.begin(), region_of);
  const auto pinned = [&](const void* part) {
    return Address{pool_.device_address(static_cast<const std::byte*>(part))};
  };
  control = {.regions = as_pointer<Region*>(Address{mirrored(&table)}),
             .uses = as_pointer<Use*>(Address{mirrored(&uses)}),
             .records = as_pointer<trace::Record*>(pinned(&host().records)),
             .offences = as_pointer<Offence*>(pinned(&host().offences)),
             .region_count = static_cast<std::uint32_t>(regions.size()),
             .record_limit = record_limit,
             .shared_begin = shared.begin,
             .shared_size = shared.size,
             .favoured_blocks = std::max(1U, favoured_threads / static_cast<std::uint32_t>(launch.block.volume())),
             .sample = sample_of(launch.grid, launch.block)};
  const auto upload = [&](const void* part, std::size_t size) {
    return api.cuMemcpyAsync(mirrored(part), raw(address_of(part)), size, stream) == CUDA_SUCCESS;
  };
  const bool is_ready = upload(&control, sizeof control) && upload(&table, regions.size() * sizeof(Region)) &&
                        api.cuMemsetD8Async(mirrored(&uses), 0, sizeof uses, stream) == CUDA_SUCCESS &&
                        api.cuStreamSynchronize(stream) == CUDA_SUCCESS;
  return is_ready ? Address{device_} : Address{};
}

std::uint32_t TraceMemory::progress(const Driver& api, CUstream stream) {
  std::uint32_t& word = host().progress;
  if (api.cuStreamQuery(stream) == CUDA_SUCCESS)
    api.cuMemcpyAsync(raw(address_of(&word)), mirrored(&host().mirror.control.progress), sizeof word, stream);
  return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
}

RawTrace TraceMemory::collect(const Driver& api, CUstream stream, bool faulted) {
  const OnDevice& mirror = host().mirror;
  const std::span regions = std::span(mirror.regions).first(mirror.control.region_count);
  const Bytes size = address_of(regions.data()) - address_of(&mirror) + regions.size_bytes();
  if (faulted || api.cuMemcpyAsync(raw(address_of(&mirror)), device_, size, stream) != CUDA_SUCCESS ||
      api.cuStreamSynchronize(stream) != CUDA_SUCCESS)
    return {.regions = regions, .offences = host().offences, .records = host().records};
  records_to_clear_ = std::min(mirror.control.record_count, record_limit);
  return {&mirror.control, mirror.uses, regions, host().offences, std::span(host().records).first(records_to_clear_)};
}

}  // namespace cuaudit::probe
