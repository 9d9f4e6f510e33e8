// The count of a copy or fill is in elements, is the size of a pointer, or is zero.
#include <array>
#include <unordered_map>

#include "core/rules/all.h"
#include "core/rules/short_counts.h"

namespace cuaudit::rules {
namespace {

constexpr Bytes pointer_size = 8;

bool fits_elements(Bytes count, Bytes block, Bytes element) {
  if (element > 1) return count * element == block;
  return element == 0 && (count * 4 == block || count * 8 == block);
}

// One element of a reduction is as small as a pointer when the elements are that wide.
bool fits_pointer(Bytes count, Bytes block, Bytes element, Direction direction) {
  return count == pointer_size && block >= 4 * pointer_size &&
         (element != pointer_size || direction == Direction::upload);
}

class ShortCopy final : public Check {
  struct Candidate {
    FindingId finding = FindingId::none;
    Bytes count = 0;
    Bytes whole = 0;
    bool rest_moved = false;
  };
  using Candidates = std::array<Candidate, 2>;  // upload, download

  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    fills_.on_transfer(context, transfer);
    empty_downloads_.on_transfer(context, transfer);
    const bool upload = transfer.is(Direction::upload);
    if (!context.call.succeeded() || !transfer.source || (!upload && !transfer.is(Direction::download))) return;
    const BoundEndpoint& device = upload ? transfer.to : *transfer.source;
    const BoundEndpoint& host = upload ? *transfer.source : transfer.to;
    const Buffer* buffer = device.buffer;
    if (buffer == nullptr || buffer->kind() == AllocationKind::array) return;

    // A copy of rows is judged by the width of one.
    const Shape& shape = transfer.shape;
    const Bytes count = shape.width;
    const Range block = buffer->range();
    const Range host_block = host.buffer != nullptr ? host.buffer->range() : host.end.pointer.block;
    const Bytes rows = shape.height * shape.depth;
    const Bytes padded_row = buffer->allocation.row_bytes;
    const Bytes whole = shape.flat() ? block.size : padded_row != 0 ? padded_row : device.end.pitch;
    const bool from_start = device.span.begin == block.begin && host.span.begin == host_block.begin;
    const Direction direction = upload ? Direction::upload : Direction::download;
    const bool as_pointer = shape.flat() && fits_pointer(count, whole, buffer->element_size, direction);
    const bool suspicious = from_start && host_block.size == times(whole, rows) && count < whole &&
                            (as_pointer || (count > pointer_size && fits_elements(count, whole, buffer->element_size)));

    Candidate& candidate = candidates_[buffer->id][upload ? 0 : 1];
    if (!suspicious || (candidate.count != 0 && candidate.count != count)) {
      if (device.span.end() - block.begin > std::max(candidate.count, pointer_size)) clear(context, candidate);
      return;
    }
    if (candidate.rest_moved || candidate.finding != FindingId::none) return;
    candidate.count = count;
    candidate.whole = whole;
    Draft draft{.rule = Rule::short_copy,
                .facts = facts::ShortCopy{transfer.kind(), transfer.bytes(), host_block.size, count,
                                          as_pointer ? 0 : whole / count},
                .buffer = buffer->id,
                .provisional = true,
                .evidence = {.identity = {{Link::same_range, raw(buffer->id), count}}}};
    if (upload) draft.evidence.leaves_unwritten = {{buffer->id, {block.begin + count, block.size - count}}};
    candidate.finding = context.raise(std::move(draft));
  }

  // A kernel's signature may show that the count is not the number of elements after all. So may its arguments, if it
  // works on just the elements that the count covers.
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    fills_.on_launch(context, kernel);
    empty_downloads_.on_launch(context, kernel);
    for (const BoundArgument& pointer : kernel.parameters) {
      const Bytes element = pointer.argument->typed_pointer() ? pointer.argument->size : 0;
      if (pointer.buffer == nullptr || element == 0) continue;
      const std::uint64_t elements = pointer.buffer->range().size / element;
      if (element > 1 && !pointer.buffer->given_to_kernel && covers_elements(kernel.launch, elements / element) &&
          !covers_elements(kernel.launch, elements)) {
        for (Candidate& candidate : candidates_[pointer.buffer->id]) {
          if (candidate.count != pointer_size) clear(context, candidate);
        }
      }
      const auto found = candidates_.find(pointer.buffer->id);
      if (found == candidates_.end()) continue;
      Candidate& upload = found->second[0];
      if (upload.count > pointer_size && !fits_elements(upload.count, upload.whole, element)) clear(context, upload);
    }
  }

  void on_retired(RuleContext& /*context*/, const Buffer& buffer) override {
    candidates_.erase(buffer.id);
    fills_.forget(buffer.id);
  }

  void after_call(RuleContext& context) override { empty_downloads_.after_call(context); }

  static void clear(RuleContext& context, Candidate& candidate) {
    context.withdraw(candidate.finding);
    candidate = {.rest_moved = true};
  }

  std::unordered_map<BufferId, Candidates> candidates_;
  ShortFills fills_;
  EmptyDownloads empty_downloads_;
};

}  // namespace

constinit const RuleDefinition short_copy{
    .explanation =
        {
            .summary = "The count of a copy or fill looks like a number of elements or the size of a pointer, or is 0.",
            .details =
                "It fires when both blocks have the same size, the copy starts at the start of each, the count is "
                "that size over the size of an element (4 or 8 bytes, or what a kernel's signature says) or is 8, and "
                "no other copy in that direction moves the rest. Chunks, halos, scalars, the part that a kernel works "
                "on and host blocks of unknown "
                "size give no finding. A fill counts if the next kernel that is given its buffer has that number of "
                "elements as an argument or as its number of threads. A download of 0 bytes counts if its source is a "
                "kernel's output and the host gets no other result.",
            .faulty = "cudaMemcpy(d, in, n, cudaMemcpyHostToDevice);\n",
            .fixed = "cudaMemcpy(d, in, n * sizeof(float), cudaMemcpyHostToDevice);\n",
        },
    .make = make<ShortCopy>,
};

}  // namespace cuaudit::rules
