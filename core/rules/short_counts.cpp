#include "core/rules/short_counts.h"

#include <algorithm>
#include <utility>

namespace cuaudit::rules {
namespace {

// A few bytes at the start of a buffer are often a header or a counter.
constexpr Bytes smallest_short_fill = 32;

}  // namespace

bool covers_elements(const Launch& launch, std::uint64_t count) {
  const std::uint64_t threads = times(launch.grid.volume(), launch.block.volume());
  const auto is_count = [&](const Argument& each) { return each.passing == Passing::scalar && each.value == count; };
  const auto is_other_count = [&](const Argument& each) {
    return each.passing == Passing::scalar && each.value > 1 && each.value < count && count % each.value == 0;
  };
  return std::ranges::any_of(launch.arguments, is_count) ||
         (threads >= count && threads - count < launch.block.volume() &&
          std::ranges::none_of(launch.arguments, is_other_count));
}

void ShortFills::on_transfer(RuleContext& context, const Transfer& transfer) {
  const Buffer* buffer = transfer.to.buffer;
  if (!context.call.succeeded() || buffer == nullptr) return;
  const Range block = buffer->range();
  const Range span = transfer.to.span;
  if (const auto found = fills_.find(buffer->id); found != fills_.end()) {
    // Something else sets the rest, so the part was meant.
    if (span.end() - block.begin <= found->second.count) return;
    context.withdraw(std::exchange(found->second.finding, FindingId::none));
    found->second.judged = true;
  } else if (transfer.fill != nullptr && transfer.fill->unit == 1 && transfer.shape.flat() &&
             span.begin == block.begin && span.size >= smallest_short_fill && span.size < block.size &&
             block.size % span.size == 0) {
    fills_[buffer->id] = {context.call.site, span.size};
  }
}

void ShortFills::on_launch(RuleContext& context, const Kernel& kernel) {
  if (fills_.empty() || !kernel.accepted) return;
  for (const BoundArgument& pointer : kernel.pointers) {
    const auto found = pointer.buffer != nullptr ? fills_.find(pointer.buffer->id) : fills_.end();
    if (found == fills_.end() || std::exchange(found->second.judged, true)) continue;
    PartialFill& fill = found->second;
    const Range block = pointer.buffer->range();
    const Bytes element = pointer.argument->typed_pointer() ? pointer.argument->size : 0;
    if (fill.count * element != block.size || !covers_elements(kernel.launch, fill.count)) continue;
    fill.finding =
        context.raise({.rule = Rule::short_copy,
                       .facts = facts::ShortFill{fill.count, element, context.call.site},
                       .buffer = pointer.buffer->id,
                       .site = fill.site,
                       .provisional = true,
                       .evidence = {.leaves_unwritten = {
                                        {pointer.buffer->id, {block.begin + fill.count, block.size - fill.count}}}}});
  }
}

void EmptyDownloads::note_result(RuleContext& context) {
  host_got_result_ = true;
  context.withdraw(std::exchange(finding_, FindingId::none));
}

void EmptyDownloads::on_transfer(RuleContext& context, const Transfer& transfer) {
  if (!host_got_result_ && context.call.succeeded() && transfer.is(Direction::download)) note_result(context);
}

void EmptyDownloads::on_launch(RuleContext& context, const Kernel& kernel) {
  if (!host_got_result_ && (kernel.may_write_any || kernel.is_seen_outside)) note_result(context);
}

void EmptyDownloads::after_call(RuleContext& context) {
  if (host_got_result_) return;
  if (std::holds_alternative<GraphLaunch>(context.call.operation)) return note_result(context);
  const auto* copy = std::get_if<Copy>(&context.call.operation);
  if (copy == nullptr || copy->shape.bytes() != 0 || !context.call.succeeded() || finding_ != FindingId::none) return;
  const Buffer* source = context.state.buffers.live_at(copy->from.address);
  const Buffer* destination = context.state.buffers.live_at(copy->to.address);
  const bool to_host = copy->to.address != Address{} && (destination == nullptr || is_host(destination->memory()));
  if (source == nullptr || source->memory() != Memory::device || source->range().begin != copy->from.address ||
      !is_by_kernel(source->last_write_was) || !to_host)
    return;
  finding_ = context.raise({.rule = Rule::short_copy,
                            .facts = facts::EmptyDownload{source->last_writer},
                            .buffer = source->id,
                            .provisional = true});
}

}  // namespace cuaudit::rules
