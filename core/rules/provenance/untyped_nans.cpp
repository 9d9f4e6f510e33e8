#include "core/rules/provenance/untyped_nans.h"

#include <algorithm>
#include <bit>

#include "core/state/scan_plan.h"

namespace cuaudit::rules {
namespace {

constexpr std::size_t span_limit = 256;

template <class Visit>
void for_each_untyped(const LaunchResult& launch_result, const Visit& visit) {
  for (const auto* list : {&launch_result.buffers, &launch_result.slices}) {
    for (const BufferResult& buffer_result : *list) {
      if (buffer_result.before && buffer_result.scan.element == Element::unknown)
        visit(buffer_result, *buffer_result.before);
    }
  }
}

bool has_same_nans(const Summary& before, const Summary& after) {
  return before.nans.count == after.nans.count && before.nans.first == after.nans.first;
}

// Otherwise the NaNs were those of a block that had been freed, and were overwritten.
bool may_have_read(const Summary& before, const std::optional<Summary>& after) {
  return before.nans.count != 0 &&
         (!after || (after->nans.count >= before.nans.count && after->nans.first <= before.nans.first &&
                     (before.nan_parts & ~after->nan_parts) == 0));
}

const NanSpan* span_at(const Contents& buffer, Address address) {
  const auto found = std::find_if(lineage_of(buffer).nan_spans.rbegin(), lineage_of(buffer).nan_spans.rend(),
                                  [&](const NanSpan& span) { return span.range.contains(address); });
  return found != lineage_of(buffer).nan_spans.rend() ? &*found : nullptr;
}

void add_span(const Contents& buffer, NanSpan span) {
  std::erase_if(lineage_of(buffer).nan_spans, [&](const NanSpan& each) { return each.base == span.base; });
  if (lineage_of(buffer).nan_spans.size() == span_limit)
    lineage_of(buffer).nan_spans.erase(lineage_of(buffer).nan_spans.begin());
  lineage_of(buffer).nan_spans.push_back(std::move(span));
}

// The integer INT_MAX has the bits of that NaN. A framework's kernel has the types that it works on in its name.
bool writes_float32(const facts::NumberedLaunch& launch, Address pointer) {
  for (const facts::PassedArgument& passed : launch.call.arguments.value_or(std::vector<facts::PassedArgument>{})) {
    if (passed.argument.address() == pointer && state::element_of(passed.argument) != Element::unknown)
      return state::element_of(passed.argument) == Element::float32;
  }
  const auto has = [&](std::string_view part) { return launch.kernel.find(part) != std::string::npos; };
  if (has("at::native::")) return has("float") && !has("int*") && !has("lambda(int") && !has("<int");
  return (has("cupy_") && has("float32") && !has("int32")) || has("sgemm") || has("f32f32") || has("s1688gemm");
}

// The parts that hold NaNs and that the launch changed.
Range written_nans(const BufferResult& buffer_result, const Summary& before, const Summary& after) {
  std::uint32_t parts = 0;
  for (std::size_t part = 0; part < std::min(before.parts.size(), after.parts.size()); part++)
    parts |= before.parts[part] != after.parts[part] ? after.nan_parts & 1U << part : 0;
  if (parts == 0) return {};
  const Range read = buffer_result.scan.contents;
  const Bytes begin = std::max(after.nans.first, times(static_cast<Bytes>(std::countr_zero(parts)), after.part_size));
  const Bytes end = std::min(read.size, times(static_cast<Bytes>(std::bit_width(parts)), after.part_size));
  return {read.begin + begin, end - std::min(begin, end)};
}

}  // namespace

std::shared_ptr<const Origin> origin_of_nan_at(const Contents& buffer, Address address) {
  const NanSpan* span = span_at(buffer, address);
  return span != nullptr ? span->origin : nullptr;
}

std::shared_ptr<const Origin> untyped_input_nans(const LaunchResult& launch_result) {
  std::shared_ptr<const Origin> found;
  const auto take = [&](const std::shared_ptr<const Origin>& origin) {
    if (found == nullptr || found->kind == Origin::Kind::intended) found = origin;
  };
  for_each_untyped(launch_result, [&](const BufferResult& buffer_result, const Summary& before) {
    if (before.stored_nans != 0 || (buffer_result.after && buffer_result.after->stored_nans != 0))
      take(intended_origin());
    if (!may_have_read(before, buffer_result.after)) return;
    const Address pointer = buffer_result.scan.contents.begin;
    const NanSpan* span = span_at(*buffer_result.buffer, pointer + before.nans.first);
    // NaNs that were written through a later pointer belong to the next block.
    if (span == nullptr)
      take(lineage_of(*buffer_result.buffer).nans != nullptr ? lineage_of(*buffer_result.buffer).nans
                                                             : intended_origin());
    if (span != nullptr && span->base <= pointer) take(span->origin);
  });
  return found;
}

void trace_untyped_launch(const LaunchResult& launch_result, const std::shared_ptr<const Origin>& inherited) {
  bool nans_nearby = false;
  for_each_untyped(launch_result, [&](const BufferResult& buffer_result, const Summary& before) {
    nans_nearby |= may_have_read(before, buffer_result.after);
  });
  for_each_untyped(launch_result, [&](const BufferResult& buffer_result, const Summary& before) {
    const Contents& buffer = *buffer_result.buffer;
    const Range read = buffer_result.scan.contents;
    const Summary& now = buffer_result.after ? *buffer_result.after : before;
    if (now.nans.count == 0)
      std::erase_if(lineage_of(buffer).nan_spans, [&](const NanSpan& span) { return read.covers(span.range); });
    const Range written = has_same_nans(before, now) ? Range{} : written_nans(buffer_result, before, now);
    if (written.size == 0) return;

    std::shared_ptr<const Origin> origin = inherited;
    if (origin == nullptr && (buffer_result.scan.slice || lineage_of(*buffer_result.buffer).new_origin == nullptr) &&
        !launch_result.launch->graph && writes_float32(*launch_result.launch, read.begin)) {
      const std::uint64_t older = may_have_read(before, now) ? before.nans.count : 0;
      facts::Elements first = buffer.elements(Element::float32, static_cast<std::int64_t>(written.begin - read.begin),
                                              now.nans.count - older);
      first.in_pool = true;
      first.parts.clear();
      origin = std::make_shared<Origin>(Origin{Origin::Kind::nan, launch_result.launch, BufferId::none, first,
                                               launch_result.work_beside, nans_nearby});
    }
    add_span(buffer, {read.begin, written, origin != nullptr ? origin : intended_origin()});
  });
}

void trace_untyped_copy(const LaunchResult& launch_result) {
  const Range from = launch_result.copied_from;
  const Range to = launch_result.copied_to;
  const std::vector<NanSpan> spans = lineage_of(*launch_result.buffers.back().buffer).nan_spans;
  const Contents& destination = *launch_result.buffers.front().buffer;
  std::erase_if(lineage_of(destination).nan_spans, [&](const NanSpan& span) { return to.covers(span.range); });
  for (const NanSpan& span : spans) {
    if (!span.range.overlaps(from)) continue;
    const Address begin = std::max(span.range.begin, from.begin);
    add_span(
        destination,
        {to.begin, {to.begin + (begin - from.begin), std::min(span.range.end(), from.end()) - begin}, span.origin});
  }
}

}  // namespace cuaudit::rules
