// A launch wrote part of a new buffer, and the rest was then used.
#include "core/rules/all.h"
#include "core/rules/provenance/unwritten_reads.h"

namespace cuaudit::rules {
namespace {

// `unset` counts bytes, and its offset is in the buffer.
void raise(RuleContext& context, const state::Contents& buffer, Element element, const state::ShortGrid& grid,
           Occurrences unset, SiteId used) {
  const facts::NumberedLaunch& launch = *grid.launch;
  const facts::Elements unwritten =
      buffer.elements(element, static_cast<std::int64_t>(unset.first), unset.count / width_of(element));
  context.raise({.rule = Rule::partial_write,
                 .facts = facts::PartialWrite{launch, unwritten, true, used},
                 .buffer = buffer.id,
                 .site = launch.site,
                 .kernel = launch.kernel,
                 .kernel_sites = {grid.store},
                 .evidence = {.leaves_unwritten = {{buffer.id, buffer.range()}}}});
}

void judge_reads(RuleContext& context, const std::vector<PoisonUse>& uses) {
  for (const PoisonUse& use : uses) {
    for (const state::PoisonedRead& read : use.traced->poisoned_reads) {
      const state::ShortGrid* grid = short_grid_behind(*read.buffer, {read.access.address, read.access.size});
      // A launch that adds to its own output is the one that reads it.
      if (grid == nullptr || grid->launch == use.traced->launch) continue;
      const Range whole = read.buffer->range();
      const Address first = grid->bytes >= grid->written.size ? grid->written.end() : read.access.address;
      raise(context, *read.buffer, read.where.element, *grid,
            {whole.size - std::min(grid->bytes, grid->written.size), first - whole.begin}, use.traced->launch->site);
      break;
    }
  }
}

class PartialWrite final : public Check {
  void on_trace(RuleContext& context, const TracedLaunch& traced) override {
    judge_reads(context, poison_uses(traced));
  }

  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    judge_reads(context, poison_uses(launch_result));
    const Summary* summary = poisoned_download(launch_result);
    if (summary == nullptr || launch_result.has_gaps) return;
    const BufferResult& source = launch_result.buffers.back();
    const Range fetched = source.scan.contents;
    if (const state::ShortGrid* grid = short_grid_behind(*source.buffer, fetched)) {
      raise(context, *source.buffer, source.scan.element, *grid,
            {summary->unset.count, fetched.begin - source.buffer->range().begin + summary->unset.first},
            launch_result.site);
    }
  }
};

}  // namespace

constinit const RuleDefinition partial_write{
    .explanation =
        {
            .summary = "A grid was too small to write all of a new buffer, and the rest was then used.",
            .details =
                "It needs --deep. The trace must show that the grid ended the writes: every thread up to the last "
                "along some axis stored, and no argument equals their number. The rest is used when it is downloaded, "
                "or when a kernel reads it. Where the kernel's own bounds test ended the writes, as in a halo buffer "
                "or a compaction, there is no finding. Nor is there for pitch padding or a stencil's border.",
            .faulty = "shade<<<n / 256, 256>>>(d, n);\n"
                      "cudaMemcpy(out, d, n * sizeof(float), cudaMemcpyDeviceToHost);\n",
            .fixed = "shade<<<(n + 255) / 256, 256>>>(d, n);\n"
                     "cudaMemcpy(out, d, n * sizeof(float), cudaMemcpyDeviceToHost);\n",
        },
    .make = make<PartialWrite>,
};

}  // namespace cuaudit::rules
