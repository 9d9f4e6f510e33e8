// A copy or fill runs past the end of a block.
#include <utility>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

// Mappings and registrations may lie side by side, and a copy may rightly cross from one into the next.
bool continues(const State& state, const Buffer& buffer, Range span) {
  for (const Buffer* at = &buffer; at != nullptr && at->kind() == buffer.kind();
       at = state.buffers.live_at(at->range().end())) {
    if (at->range().end() >= span.end()) return true;
  }
  return false;
}

// The block that a CUDA end runs out of.
std::optional<Range> overrun_block(const RuleContext& context, const BoundEndpoint& end) {
  if (end.end.declared == DeclaredKind::array) return std::nullopt;
  const bool failed = !context.call.succeeded();
  Range block = is_pageable(end.end.pointer.memory) ? Range{} : end.end.pointer.block;
  if (const Buffer* buffer = end.buffer) {
    const AllocationKind kind = buffer->kind();
    const bool sure =
        kind != AllocationKind::imported && kind != AllocationKind::mapped && kind != AllocationKind::registered;
    if (!sure && (!failed || continues(context.state, *buffer, end.span))) return std::nullopt;
    block = buffer->range();
  } else if (!failed) {
    return std::nullopt;
  }
  return block.size != 0 && !block.covers(end.span) ? std::optional(block) : std::nullopt;
}

Draft draft_of(const Transfer& transfer, const BoundEndpoint& end, Range block, BufferId shown,
               SiteId allocated = SiteId::none) {
  return {.rule = Rule::out_of_bounds,
          .facts = facts::Overrun{transfer.kind(), end.role(), end.memory(), end.end.declared == DeclaredKind::symbol,
                                  end.span.begin - block.begin, end.span.size, block.size, allocated},
          .buffer = shown,
          .evidence = {.identity = {{Link::same_range, end.buffer != nullptr ? raw(end.buffer->id) : raw(block.begin),
                                     raw(end.span.end())}}}};
}

class OutOfBounds final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.open_to_blame()) return;
    if (!context.call.succeeded() && heap_overrun_.second == context.call.entered &&
        heap_overrun_.first != FindingId::none) {
      // Both ends are too small, and CUDA has refused the copy, so the heap was never touched.
      context.withdraw(std::exchange(heap_overrun_.first, FindingId::none));
    }
    transfer.any_end([&](const BoundEndpoint& end) {
      const std::optional<Range> block = overrun_block(context, end);
      if (!block) return false;
      context.diagnose(draft_of(transfer, end, *block, end.buffer_id()));
      return true;
    });
  }

  void on_overrun(RuleContext& context, const Transfer& transfer, SiteId allocated) override {
    transfer.any_end([&](const BoundEndpoint& end) {
      const PointerInfo& pointer = end.end.pointer;
      if (pointer.memory != Memory::heap || pointer.block.size == 0 || pointer.block.covers(end.span)) return false;
      const BufferId other =
          end.destination && transfer.source ? transfer.source->buffer_id() : transfer.to.buffer_id();
      heap_overrun_ = {context.raise(draft_of(transfer, end, pointer.block, other, allocated)), context.call.entered};
      return true;
    });
  }

  std::pair<FindingId, Tick> heap_overrun_;
};

}  // namespace

constinit const RuleDefinition out_of_bounds{
    .explanation =
        {
            .summary = "A copy or fill runs past the end of a device, pinned, symbol or heap block.",
            .details =
                "CUDA refuses most overruns of its own memory but none of the heap, which it silently corrupts or "
                "reads. Blocks that a pool carves out of one allocation, adjacent mappings, and host memory of "
                "unknown size (the stack, globals) give no finding.",
            .faulty = "cudaMalloc(&d, n);\n"
                      "cudaMemcpy(d, in, n * sizeof(float), cudaMemcpyHostToDevice);\n",
            .fixed = "cudaMalloc(&d, n * sizeof(float));\n"
                     "cudaMemcpy(d, in, n * sizeof(float), cudaMemcpyHostToDevice);\n",
        },
    .make = make<OutOfBounds>,
};

}  // namespace cuaudit::rules
