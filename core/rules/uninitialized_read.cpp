// A download fetches bytes that nothing can have written.
#include <algorithm>

#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

// Shorter runs are taken for padding.
constexpr Bytes shortest_gap = 256;

bool is_followed(const State& state, const Buffer& buffer) {
  const bool own = buffer.kind() == AllocationKind::device || buffer.kind() == AllocationKind::pooled;
  // --deep watches the buffers that kernels reach through tables too.
  const bool reachable = !state.conditions.deep && (buffer.escaped || state.all_escaped > buffer.born);
  return own && state.conditions.sees_driver && !buffer.exported && !reachable && state.last_unbounded < buffer.born;
}

class UninitializedRead final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.call.succeeded() || !transfer.is(Direction::download) || !transfer.source) return;
    const Buffer* buffer = transfer.source->buffer;
    const Range span = transfer.source->span;
    if (buffer == nullptr || !is_followed(context.state, *buffer) || !buffer->range().covers(span)) return;
    const Range gap = buffer->written.longest_gap(span);
    const bool has_padding = buffer->allocation.pitch != 0 || span.size != transfer.bytes();
    const Bytes enough = std::max(shortest_gap, context.state.conditions.deep ? 0 : span.size / 2);
    if (gap.size < span.size && (has_padding || gap.size < enough)) return;

    context.raise({.rule = Rule::uninitialized_read, .buffer = buffer->id}, [&](Finding& finding) {
      const Bytes offset = gap.begin - buffer->range().begin;
      finding.message = gap.size == span.size
                            ? "the download returns memory that nothing has written"
                            : formatted("the download returns {} that nothing has written", format_size(gap.size));
      finding.details = {
          {formatted("bytes {} to {} still hold whatever the allocation did", offset, offset + gap.size)}};
      finding.help = buffer->given_to_kernel ? "check that the grid and the kernel's bounds cover the whole output"
                                             : "check that this is the buffer which the kernel was given";
      if (const Causes::Missed missed = context.causes.missed(*buffer); missed.finding != FindingId::none) {
        finding.cause = missed.finding;
        finding.uses_cause = true;
      }
    });
  }

  // A kernel gives no sign of task, so this needs an upload to the buffer that failed.
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!context.call.succeeded()) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      const Buffer* buffer = pointer.buffer;
      if (buffer == nullptr || !buffer->written.empty() || buffer->memory() != Memory::device) continue;
      const Causes::Missed missed = context.causes.missed(*buffer);
      if (missed.finding == FindingId::none || missed.by_kernel ||
          context.findings.at(missed.finding).buffer != buffer->id)
        continue;
      context.raise({.rule = Rule::uninitialized_read, .buffer = buffer->id}, [&](Finding& finding) {
        finding.message = kernel_phrase(kernel.launch.kernel) + " is given a buffer that was never filled";
        finding.help = "stop when the copy fails";
        finding.cause = missed.finding;
        finding.uses_cause = true;
      });
    }
  }
};

}  // namespace

constinit const RuleDefinition uninitialized_read{
    .rule = Rule::uninitialized_read,
    .explanation =
        {
            .summary = "A download returns bytes that nothing can have written.",
            .details =
                "By default a kernel counts as writing all of each buffer that it may reach, so this finds the wrong "
                "buffer or a missing step. With --deep the bytes that kernels change are known, and any unwritten run "
                "of 256 bytes is found. Buffers reached through pointer tables, padding and zeros that were really "
                "written give no finding.",
            .faulty = "add<<<blocks, 256>>>(d_a, d_b, d_sum);\n"
                      "cudaMemcpy(out, d_spare, bytes, cudaMemcpyDeviceToHost);\n",
            .fixed = "add<<<blocks, 256>>>(d_a, d_b, d_sum);\n"
                     "cudaMemcpy(out, d_sum, bytes, cudaMemcpyDeviceToHost);\n",
        },
    .make = make<UninitializedRead>,
};

}  // namespace cuaudit::rules
