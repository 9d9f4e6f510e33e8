// A download fetches bytes that nothing can have written.
#include <algorithm>

#include "core/rules/all.h"
#include "core/rules/provenance/unwritten_reads.h"
#include "core/state/hazards.h"

namespace cuaudit::rules {
namespace {

// Shorter runs of unwritten bytes are taken for padding.
constexpr Bytes shortest_gap = 256;

bool is_summarised(const Call& call, const Buffer& buffer, Range span) {
  return buffer.allocation.poisoned && span.size >= sizeof(double) &&
         std::ranges::any_of(call.scans, [](const ScanRequest& scan) { return scan.read_before || scan.current; });
}

class UninitializedRead final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.call.succeeded() || !transfer.is(Direction::download) || !transfer.source) return;
    const Buffer* buffer = transfer.source->buffer;
    const Range span = transfer.source->span;
    if (buffer == nullptr || !sees_all_writes(context.state, *buffer) || !buffer->range().covers(span)) return;
    if (is_summarised(context.call, *buffer, span)) return;
    const Range unwritten_range = buffer->written.longest_gap(span);
    const bool has_padding = buffer->allocation.pitch != 0 || span.size != transfer.bytes();
    const Bytes enough = std::max(shortest_gap, span.size / 2);
    if (unwritten_range.size < span.size && (has_padding || unwritten_range.size < enough)) return;

    context.raise(
        {.rule = Rule::uninitialized_read,
         .facts = facts::UnwrittenDownload{unwritten_range.begin - buffer->range().begin, unwritten_range.size,
                                           unwritten_range.size == span.size, buffer->given_to_kernel},
         .buffer = buffer->id,
         .evidence = {.reads_unwritten = {{buffer->id, unwritten_range}}}});
  }

  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    const Summary* summary = poisoned_download(launch_result);
    if (summary == nullptr) return;
    const BufferResult& source = launch_result.buffers.back();
    const state::Contents& buffer = *source.buffer;
    const Range fetched = source.scan.contents;
    const bool is_one_run = summary->unset_runs == 1;
    const Range unwritten_range = summary->is_fresh() ? fetched
                                  : is_one_run
                                      ? Range{fetched.begin + summary->unset.first, summary->unset.count}
                                      : Range{fetched.begin + summary->set_end, fetched.size - summary->set_end};
    const bool has_padding = launch_result.has_gaps || source.mixed || buffer.allocation.pitch != 0;
    const bool is_short = short_grid_behind(buffer, fetched) != nullptr;
    if (!summary->is_fresh() && (has_padding || (!is_short && (!is_one_run || unwritten_range.size < shortest_gap))))
      return;
    if (unwritten_range.size == 0) return;
    // A kernel whose own bounds test left them is given a buffer that is larger than it needs.
    const bool is_on_purpose =
        buffer.has_bounded_writer && buffer.writers_are_known && !is_short && !summary->is_fresh();
    context.raise({.rule = Rule::uninitialized_read,
                   .facts = facts::UnwrittenDownload{unwritten_range.begin - buffer.range().begin, unwritten_range.size,
                                                     unwritten_range == source.scan.contents, source.given_to_kernel},
                   .buffer = buffer.id,
                   .site = launch_result.site,
                   .level = is_on_purpose ? Level::note : Level::warning,
                   .evidence = {.reads_unwritten = {{buffer.id, unwritten_range}}}});
  }

  // A kernel gives no sign of what it reads, so this needs an upload to the buffer that failed.
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!kernel.accepted) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      const Buffer* buffer = pointer.buffer;
      if (buffer == nullptr || !buffer->written.empty() || buffer->memory() != Memory::device) continue;
      const BufferRange whole{buffer->id, buffer->range()};
      const MissedWrite missed = context.blame().missed_write(whole);
      if (missed.finding == FindingId::none || missed.by != MissedWrite::By::failed_transfer) continue;
      context.raise({.rule = Rule::uninitialized_read,
                     .facts = facts::UnwrittenArgument{},
                     .buffer = buffer->id,
                     .evidence = {.reads_unwritten = whole}});
    }
  }
};

}  // namespace

constinit const RuleDefinition uninitialized_read{
    .explanation =
        {
            .summary = "A download returns bytes that nothing can have written.",
            .details =
                "By default a kernel counts as writing all of each buffer that it may reach, so this finds the wrong "
                "buffer or a missing step. With --deep the bytes that were never written are known, and a gap of 256 "
                "bytes is found. It is a note if a trace shows that the kernel's own bounds test left it. Buffers "
                "reached through pointer tables, padding and zeros that were really written give no finding.",
            .faulty = "add<<<blocks, 256>>>(d_a, d_b, d_sum);\n"
                      "cudaMemcpy(out, d_spare, bytes, cudaMemcpyDeviceToHost);\n",
            .fixed = "add<<<blocks, 256>>>(d_a, d_b, d_sum);\n"
                     "cudaMemcpy(out, d_sum, bytes, cudaMemcpyDeviceToHost);\n",
        },
    .make = make<UninitializedRead>,
};

}  // namespace cuaudit::rules
