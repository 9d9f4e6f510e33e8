#include "core/probe/trace/instruction_uses.h"

#include <algorithm>
#include <map>

#include "core/trace/value_types.h"

namespace cuaudit::probe {
namespace {

using trace::Step;
using ExtentKey = std::pair<Place, AccessKind>;

AccessKind kind_of(Step step) {
  return step == Step::read ? AccessKind::read : step == Step::atomic ? AccessKind::atomic : AccessKind::write;
}

Range hull(Range a, Range b) {
  const Address begin = std::min(a.begin, b.begin);
  return a.size == 0 ? b : Range{begin, std::max(a.end(), b.end()) - begin};
}

// A stencil leaves out a few threads at the start.
std::uint8_t axes_ended_by_grid(const InstructionUse& use, const Launch& launch) {
  constexpr std::uint64_t widest_border = 4;
  const std::array threads{times(launch.grid.x, launch.block.x), times(launch.grid.y, launch.block.y),
                           times(launch.grid.z, launch.block.z)};
  unsigned axes = 0;
  for (unsigned axis = 0; axis < threads.size(); axis++) {
    const std::uint64_t along = threads.at(axis);
    const std::uint64_t edge = use.edges.at(axis);
    const std::uint64_t fewest = along - std::min(widest_border, along / 8);
    if (along > 1 && use.count <= times(edge, along) && use.count >= times(edge, fewest)) axes |= 1U << axis;
  }
  return static_cast<std::uint8_t>(axes);
}

std::map<ExtentKey, trace::ValueTypes> types_of(const RawTrace& raw_trace) {
  constexpr std::size_t looked_at = 8192;
  std::map<ExtentKey, trace::ValueTypes> types;
  const std::span<const trace::Record> records = raw_trace.records;
  // An odd step does not keep to one lane of each warp.
  for (std::size_t i = 0; i < records.size(); i += records.size() / looked_at | 1U) {
    const trace::Record& record = records[i];
    if (record.shared || record.step > Step::write) continue;
    const auto count = static_cast<std::uint32_t>(raw_trace.regions.size());
    types[{place_of(raw_trace.regions.data(), count, record.address, 1), kind_of(record.step)}].add(record);
  }
  return types;
}

}  // namespace

std::vector<InstructionUse> merge_uses(std::span<const Use> uses) {
  std::map<std::pair<Place, std::uint32_t>, InstructionUse> merged;
  for (const Use& use : uses) {
    if (use.key == 0 || use.count == 0) continue;
    InstructionUse& sum = merged[{place_in(use.key), use.first.instruction}];
    if (sum.count == 0 || use.first.address < sum.first.address) sum.first = use.first;
    if (use.poisoned != 0 && (sum.poisoned == 0 || use.first_poisoned.address < sum.first_poisoned.address))
      sum.first_poisoned = use.first_poisoned;
    sum.place = place_in(use.key);
    sum.range = hull(sum.range, {Address{~use.low}, use.high + use.first.size - ~use.low});
    sum.count += use.count;
    sum.poisoned += use.poisoned;
    std::ranges::transform(sum.edges, use.edges, sum.edges.begin(), std::plus());
  }
  std::vector<InstructionUse> list;
  list.reserve(merged.size());
  for (const auto& [key, use] : merged) list.push_back(use);
  return list;
}

KernelAccess access_of(const trace::Record& record, SiteOfInstruction site_of) {
  return {site_of(record.instruction),
          kind_of(record.step),
          record.shared,
          Address{record.address},
          record.size,
          record.block,
          record.thread};
}

std::vector<Extent> footprint_of(std::span<const InstructionUse> uses, const RawTrace& raw_trace, const Launch& launch,
                                 SiteOfInstruction site_of) {
  // With a counter, threads may store side by side whatever their index.
  const bool has_counter =
      std::ranges::any_of(uses, [](const InstructionUse& each) { return each.first.step == Step::atomic; });
  std::map<ExtentKey, std::pair<Extent, const InstructionUse*>> extents;
  for (const InstructionUse& use : uses) {
    if (!is_region(use.place)) continue;
    auto& [extent, busiest] = extents[{use.place, kind_of(use.first.step)}];
    extent.range = hull(extent.range, use.range);
    extent.bytes += use.count * use.first.size;
    if (busiest == nullptr || use.count > busiest->count) busiest = &use;
  }
  std::map<ExtentKey, trace::ValueTypes> types = types_of(raw_trace);
  std::vector<Extent> footprint;
  for (auto& [key, entry] : extents) {
    auto& [extent, busiest] = entry;
    extent.does = key.second;
    // Only chance would make the numbers agree if some bytes were skipped and others touched twice.
    extent.dense = extent.bytes == extent.range.size ||
                   (busiest->range == extent.range && busiest->count * busiest->first.size == extent.range.size);
    extent.element = types[key].element(trace::narrow_type_in(launch.kernel));
    extent.ended_by_grid = has_counter ? 0 : axes_ended_by_grid(*busiest, launch);
    extent.code = site_of(busiest->first.instruction);
    footprint.push_back(extent);
  }
  return footprint;
}

}  // namespace cuaudit::probe
