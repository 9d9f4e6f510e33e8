// A launch wrote part of a new buffer, and the rest was then used.
#include "core/rules/all.h"
#include "core/rules/provenance/provenance.h"

namespace cuaudit::rules {
namespace {

void raise(RuleContext& context, const PartialWriter* partial, SiteId used) {
  if (partial == nullptr) return;
  const facts::NumberedLaunch& launch = *partial->launch;
  context.raise({.rule = Rule::partial_write,
                 .facts = facts::PartialWrite{launch, partial->unwritten, partial->short_grid, used},
                 .buffer = partial->buffer,
                 .site = launch.site,
                 .kernel = launch.kernel,
                 .evidence = {.leaves_unwritten = {{partial->buffer, partial->range}}}});
}

class PartialWrite final : public Check {
  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    if (unwritten_download(launch_result).size != 0)
      raise(context, lineage_of(*launch_result.buffers.back().buffer).partial.get(), launch_result.site);
    for (const Arrival& arrival : nans_reaching_host(launch_result))
      raise(context, arrival.origin->partial.get(), arrival.origin->launch->site);
  }
};

}  // namespace

constinit const RuleDefinition partial_write{
    .explanation =
        {
            .summary = "A launch wrote part of a new buffer, and the rest was then used.",
            .details =
                "It needs --deep. The rest is used when it is downloaded, or when a result that comes from it is. "
                "Padding in rows and structs, a stencil's border, and a compaction that leaves its count in a buffer "
                "give no finding.",
            .faulty = "shade<<<n / 256, 256>>>(d, n);\n"
                      "cudaMemcpy(out, d, n * sizeof(float), cudaMemcpyDeviceToHost);\n",
            .fixed = "shade<<<(n + 255) / 256, 256>>>(d, n);\n"
                     "cudaMemcpy(out, d, n * sizeof(float), cudaMemcpyDeviceToHost);\n",
        },
    .make = make<PartialWrite>,
};

}  // namespace cuaudit::rules
