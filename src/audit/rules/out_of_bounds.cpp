// A copy or fill runs past the end of a block.
#include <bit>
#include <utility>

#include "audit/phrases.h"
#include "audit/rules/all.h"
#include "model/format.h"

namespace cuaudit::audit {
namespace {

// Mappings and registrations may lie side by side, and a copy may rightly cross from one into the next.
bool continues(const State& state, const Buffer& buffer, Range span) {
  for (const Buffer* at = &buffer; at != nullptr && at->origin() == buffer.origin();
       at = state.buffers.live_at(at->range().end())) {
    if (at->range().end() >= span.end()) return true;
  }
  return false;
}

// The block that a CUDA end runs out of.
std::optional<Range> overrun_block(const Scene& scene, const BoundEnd& end) {
  if (end.end.side == Side::array) return std::nullopt;
  const bool failed = !scene.call.succeeded();
  Range block = is_pageable(end.end.place.memory) ? Range{} : end.end.place.block;
  if (const Buffer* buffer = end.buffer) {
    const Origin origin = buffer->origin();
    const bool sure = origin != Origin::imported && origin != Origin::mapped && origin != Origin::registered;
    if (!sure && (!failed || continues(scene.state, *buffer, end.span))) return std::nullopt;
    block = buffer->range();
  } else if (!failed) {
    return std::nullopt;
  }
  return block.size != 0 && !block.covers(end.span) ? std::optional(block) : std::nullopt;
}

void describe(Scene& scene, Finding& finding, const Transfer& transfer, const BoundEnd& end, Range block) {
  const Memory memory = end.buffer != nullptr ? end.buffer->memory() : end.end.place.memory;
  const std::string_view what = end.end.side == Side::symbol ? "symbol" : block_noun(memory);
  const Bytes offset = end.span.begin - block.begin;
  finding.message = formatted("the {} runs {} past the end of its {}", noun(transfer),
                              format_size(end.span.end() - block.end()), end.role());
  finding.details.push_back({formatted("it spans {} from offset {} of a {} of {}", exact_size(end.span.size), offset,
                                       what, exact_size(block.size))});
  finding.help = "make the count and the allocation agree";
  const Bytes ratio = end.span.size / block.size;
  if (offset == 0 && end.span.size % block.size == 0 && ratio <= 16 && std::has_single_bit(ratio)) {
    finding.help = formatted("the count is {} times the block: check for a missing or doubled sizeof", ratio);
  }
  scene.fold_with_same(finding, end.span.size ^ (block.size << 32U));
}

class OutOfBounds final : public Check {
  void on_transfer(Scene& scene, const Transfer& transfer) override {
    if (!scene.open_to_blame()) return;
    if (!scene.call.succeeded() && heap_overrun_.second == scene.call.entered &&
        heap_overrun_.first != FindingId::none) {
      // Both ends are too small, and CUDA has refused the copy, so the heap was never touched.
      scene.findings.withdraw(std::exchange(heap_overrun_.first, FindingId::none));
    }
    transfer.any_end([&](const BoundEnd& end) {
      const std::optional<Range> block = overrun_block(scene, end);
      if (!block) return false;
      scene.diagnose({.rule = Rule::out_of_bounds, .buffer = end.buffer_id()}, [&](Finding& finding) {
        describe(scene, finding, transfer, end, *block);
        add_status(finding, scene.call);
      });
      return true;
    });
  }

  void on_overrun(Scene& scene, const Transfer& transfer) override {
    transfer.any_end([&](const BoundEnd& end) {
      const Place& place = end.end.place;
      if (place.memory != Memory::heap || place.block.size == 0 || place.block.covers(end.span)) return false;
      const BufferId other =
          end.destination && transfer.source ? transfer.source->buffer_id() : transfer.to.buffer_id();
      heap_overrun_ = {scene.raise({.rule = Rule::out_of_bounds, .buffer = other},
                                   [&](Finding& finding) {
                                     describe(scene, finding, transfer, end, place.block);
                                     finding.details.push_back({"CUDA does not check the size of pageable memory"});
                                   }),
                       scene.call.entered};
      return true;
    });
  }

  std::pair<FindingId, Tick> heap_overrun_;
};

}  // namespace

constinit const RuleDefinition out_of_bounds{
    .rule = Rule::out_of_bounds,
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

}  // namespace cuaudit::audit
