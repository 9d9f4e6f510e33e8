#include "core/state/footprint_scans.h"

#include <algorithm>

#include "core/model/libraries.h"
#include "core/state/scan_plan.h"

namespace cuaudit::state {
namespace {

constexpr std::uint64_t launches_read_whole = 16;
constexpr std::uint64_t whole_interval = 64;

bool is_routine(const State& state, std::uint64_t number) {
  return !state.conditions.summarises_all && number > launches_read_whole && number % whole_interval != 0;
}

// A framework's kernel has the types that it works on in its name.
bool is_named_for_float32(std::string_view kernel) {
  const auto has = [&](std::string_view part) { return kernel.find(part) != std::string_view::npos; };
  if (has("Half") || has("Float16") || has("double")) return false;
  if (is_pytorch_kernel(kernel)) return has("float") && !has("int*") && !has("lambda(int") && !has("<int");
  return (has("cupy_") && has("float32") && !has("int32")) || has("sgemm") || has("f32f32") || has("s1688gemm");
}

Element type_of(const Launch& launch, const BoundArgument& pointer, const PointerUse& use, Address begin) {
  if (const Element declared = element_of(*pointer.argument); declared != Element::unknown) return declared;
  if (use.element != Element::unknown) return use.element;
  if (!pointer.buffer->mixed && pointer.buffer->element != Element::unknown) return pointer.buffer->element;
  if (!use.written.empty()) return is_named_for_float32(launch.kernel) ? Element::float32 : Element::unknown;
  return pointer.buffer->scanned != nullptr ? pointer.buffer->scanned->type_at(begin) : Element::unknown;
}

}  // namespace

bool follows_footprint(const State& state, const Launch& launch, const Footprint& footprint, unsigned uncounted) {
  return footprint.whole && launch.tracing != Tracing::traced && is_routine(state, footprint.launches + uncounted);
}

bool is_routine_library_launch(const State& state, const Launch& launch, const Footprint& footprint) {
  return launch.in_library && footprint.traced_at == 0 && launch.tracing != Tracing::traced &&
         is_routine(state, footprint.launches + 1);
}

bool is_small_launch(const State& state, const Launch& launch, std::span<const BoundArgument> pointers,
                     const Footprint& footprint, unsigned uncounted) {
  constexpr Bytes share = 16;
  if (!follows_footprint(state, launch, footprint, uncounted) || pointers.size() != footprint.pointers.size())
    return false;
  Bytes written = 0;
  Bytes summarised = 0;
  for (std::size_t i = 0; i < pointers.size(); i++) {
    const PointerUse& use = footprint.pointers[i];
    const Buffer& buffer = *pointers[i].buffer;
    // The host reads managed memory with no call at which a summary could be taken.
    if (buffer.mixed || buffer.kind() == AllocationKind::managed) return false;
    written += use.bytes_written;
    summarised += use.written.empty() ? 0 : buffer.range().size;
  }
  return written * share < summarised;
}

std::vector<ScanRequest> slices_of(const State& state, const Launch& launch, std::span<const BoundArgument> pointers,
                                   std::span<const PointerUse> uses) {
  std::vector<ScanRequest> slices;
  for (std::size_t i = 0; i < std::min(pointers.size(), uses.size()) && slices.size() < slice_limit; i++) {
    const PointerUse& use = uses[i];
    const Range buffer = pointers[i].buffer->range();
    Offsets reached = use.read;
    reached.widen(use.written);
    const Range range = reached.from(pointers[i].argument->address(), buffer);
    if (range.size == 0 || std::ranges::count(slices, range, &ScanRequest::contents) != 0) continue;
    const Element element = or_assumed(state, type_of(launch, pointers[i], use, range.begin));
    slices.push_back({.buffer = buffer.begin,
                      .contents = range,
                      .element = raw(range.begin) % width_of(element) == 0 ? element : Element::unknown,
                      .read_before = !use.read.empty() || state.conditions.comparable,
                      .read_after = !use.written.empty(),
                      .slice = true,
                      .only_read = use.written.empty(),
                      .only_written = use.read.empty()});
  }
  return slices;
}

std::vector<ScanRequest> blind_slices_of(std::span<const BoundArgument> pointers) {
  std::vector<ScanRequest> slices;
  for (const auto& [argument, buffer] : pointers) {
    const Range first_byte{argument->address(), 1};
    if (slices.size() < slice_limit && std::ranges::count(slices, first_byte, &ScanRequest::contents) == 0)
      slices.push_back({.buffer = buffer->range().begin, .contents = first_byte, .slice = true});
  }
  return slices;
}

std::vector<ScanRequest> scans_from_trace(const State& state, const Call& call, const KernelTrace& trace) {
  const auto& launch = std::get<Launch>(call.operation);
  const std::vector<BoundArgument> pointers = buffer_pointers(state.buffers, launch);
  std::vector<ScanRequest> slices = slices_of(state, launch, pointers, uses_of(trace, launch, pointers));
  // OpenACC and OpenMP pass only a table of pointers.
  for (const Extent& extent : trace.footprint) {
    const Buffer* buffer = state.buffers.live_at(extent.range.begin);
    if (extent.does != AccessKind::read && extent.element != Element::unknown && buffer != nullptr &&
        buffer->range().covers(extent.range) && std::ranges::count(pointers, buffer, &BoundArgument::buffer) == 0 &&
        slices.size() < slice_limit)
      slices.push_back(
          {.buffer = buffer->range().begin, .contents = extent.range, .element = extent.element, .slice = true});
  }
  std::erase_if(slices, [&](const ScanRequest& slice) {
    const auto of_buffer = [&](const ScanRequest& scan) { return scan.buffer == slice.buffer; };
    const auto covers = [&](const ScanRequest& scan) {
      return !scan.is_blind() && !scan.whole_pool && scan.contents.covers(slice.contents) &&
             (scan.element != Element::unknown || slice.element == Element::unknown);
    };
    return std::ranges::none_of(call.scans, of_buffer) || std::ranges::any_of(call.scans, covers);
  });
  for (ScanRequest& slice : slices) {
    slice.read_before = false;
    slice.read_after = true;
  }
  return slices;
}

}  // namespace cuaudit::state
