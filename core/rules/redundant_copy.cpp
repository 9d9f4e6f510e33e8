// A copy delivers what its destination already holds.
#include <unordered_map>
#include <utility>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

constexpr Bytes worth_saving = 4096;

class RedundantCopy final : public Check {
  void on_completion(RuleContext& context, const PendingCopy& copy, const Completion& completion,
                     Verdict verdict) override {
    if (verdict != Verdict::verified || copy.bytes < worth_saving) return;
    // Fresh memory often holds zeros or an earlier buffer's data, so the first copy from a line is never blamed.
    const auto [last, fresh] = last_.try_emplace(copy.site, copy.to);
    const bool again = !fresh && std::exchange(last->second, copy.to) == copy.to;
    if (!again || completion.before != completion.source) return;
    context.raise({Rule::redundant_copy, facts::RedundantCopy{facts::kind_of(copy.direction), copy.bytes},
                   copy.device_buffer(), copy.site});
  }

  std::unordered_map<SiteId, Range> last_;
};

}  // namespace

constinit const RuleDefinition redundant_copy{
    .explanation =
        {
            .summary = "A repeated copy of 4 KiB or more delivers what its destination already holds.",
            .details = "It costs time and does no harm.",
            .faulty = "for (int step = 0; step < steps; step++) {\n"
                      "  cudaMemcpy(d_table, table, bytes, cudaMemcpyHostToDevice);\n"
                      "  advance<<<blocks, 256>>>(d_table, d_state);\n"
                      "}\n",
            .fixed = "cudaMemcpy(d_table, table, bytes, cudaMemcpyHostToDevice);\n"
                     "for (int step = 0; step < steps; step++) advance<<<blocks, 256>>>(d_table, d_state);\n",
        },
    .make = make<RedundantCopy>,
};

}  // namespace cuaudit::rules
