// A padded allocation is treated as if it had another pitch.
#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

// The pitch with which this end goes through a padded buffer, if that is not the buffer's own.
std::optional<Bytes> wrong_pitch(const Transfer& transfer, const BoundEndpoint& end) {
  if (end.buffer == nullptr) return std::nullopt;
  const Allocate& layout = end.buffer->allocation;
  if (layout.pitch == 0 || layout.row_bytes == 0 || layout.pitch == layout.row_bytes) return std::nullopt;
  if (!transfer.shape.flat()) {
    // A multiple of the pitch takes every nth row, and a short span stays inside one row.
    const bool right = (end.end.pitch != 0 && end.end.pitch % layout.pitch == 0) || end.span.size <= layout.row_bytes;
    return right && transfer.shape.width <= end.end.pitch ? std::nullopt : std::optional(end.end.pitch);
  }
  const Bytes bytes = transfer.bytes();
  const Bytes packed = times(layout.range.size / layout.pitch, layout.row_bytes);
  const bool whole_pitches = bytes % layout.pitch == 0 || bytes % layout.pitch == layout.row_bytes;
  const bool packed_rows = bytes == packed || (bytes % layout.row_bytes == 0 && !whole_pitches);
  return bytes > layout.pitch && packed_rows ? std::optional(layout.row_bytes) : std::nullopt;
}

class PitchMismatch final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.open_to_blame()) return;
    transfer.any_end([&](const BoundEndpoint& end) {
      const std::optional<Bytes> used = wrong_pitch(transfer, end);
      if (!used) return false;
      const Buffer& buffer = *end.buffer;
      Draft draft{.rule = Rule::pitch_mismatch,
                  .facts = facts::PitchMismatch{transfer.kind(), end.role(), *used, buffer.allocation.pitch,
                                                buffer.allocation.row_bytes, buffer.site},
                  .buffer = buffer.id,
                  .evidence = {.identity = {{Link::same_range, raw(buffer.id), *used}}}};
      if (end.destination) draft.evidence.leaves_unwritten = {{buffer.id, buffer.range()}};
      context.diagnose(std::move(draft));
      return true;
    });
  }
};

}  // namespace

constinit const RuleDefinition pitch_mismatch{
    .explanation =
        {
            .summary = "A padded allocation is copied or filled flat, or with another pitch.",
            .details =
                "It applies to memory from cudaMallocPitch and cudaMalloc3D whose rows are padded. Copies of whole "
                "pitches, of one row and of rectangles give no finding.",
            .faulty = "cudaMallocPitch(&d, &pitch, row, height);\n"
                      "cudaMemcpy(d, in, row * height, cudaMemcpyHostToDevice);\n",
            .fixed = "cudaMallocPitch(&d, &pitch, row, height);\n"
                     "cudaMemcpy2D(d, pitch, in, row, row, height, cudaMemcpyHostToDevice);\n",
        },
    .make = make<PitchMismatch>,
};

}  // namespace cuaudit::rules
