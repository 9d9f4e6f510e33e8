// A call failed, and no other rule says why.
#include "core/rules/all.h"
#include "core/rules/holders.h"

namespace cuaudit::rules {
namespace {

class UncheckedError final : public Check {
  void on_unexplained(RuleContext& context) override {
    // After a fault every call fails with it, which says nothing new.
    if (is_sticky(context.call.status)) return;
    const auto* allocation = std::get_if<Allocate>(&context.call.operation);
    if (allocation != nullptr && allocation->range.size > 1) {
      const facts::AllocationFailed failure = describe_failure(context.state, context.call, *allocation);
      Draft draft{Rule::unchecked_error, failure};
      if (const facts::Holder* holder = main_holder(failure)) draft.evidence.identity = identity_of(*holder);
      const FindingId finding = context.diagnose(draft);
      if (!failure.holders.empty()) context.restate(finding, draft);
    } else {
      context.diagnose({Rule::unchecked_error, facts::CallFailed{}});
    }
  }

  // A program may test an update's result in place of its status, so a failed one matters only if the old graph is
  // used.
  void on_graph_launch(RuleContext& context, const Graph& graph) override {
    if (!context.blame().failed_update_of(graph.build.graph)) return;
    context.raise(
        {.rule = Rule::stale_result, .facts = facts::StaleGraph{}, .evidence = {.launched_graph = graph.build.graph}});
  }
};

}  // namespace

constinit const RuleDefinition unchecked_error{
    .explanation =
        {
            .summary = "A call failed and its status was ignored.",
            .details =
                "The reporter follows the status through the machine code after the call, and through later calls of "
                "cudaGetLastError. If nothing reads it, this is an error; if the analysis cannot tell, a warning. A "
                "status that was read is a handled-error note, unless the program then uses what the call should have "
                "produced. An ignored failure of a query, with no consequence, is a note. The calls of cuBLAS "
                "and NVIDIA's other libraries are judged in the same way.",
            .faulty = "cudaMalloc(&d, bytes);\n"
                      "scale<<<blocks, 256>>>(d, n);\n",
            .fixed = "if (cudaMalloc(&d, bytes) != cudaSuccess) return fail(\"out of GPU memory\");\n"
                     "scale<<<blocks, 256>>>(d, n);\n",
        },
    .make = make<UncheckedError>,
};

}  // namespace cuaudit::rules
