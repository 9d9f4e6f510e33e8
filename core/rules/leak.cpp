// Memory is still allocated when the process ends.
#include <unordered_map>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

class Leak final : public Check {
  void on_allocated(RuleContext& context, const Buffer& buffer) override {
    if (buffer.kind() == AllocationKind::symbol || buffer.kind() == AllocationKind::imported ||
        buffer.kind() == AllocationKind::registered)
      return;
    findings_[buffer.id] = context.raise(
        {.rule = Rule::leak, .facts = facts::Leak{buffer.memory()}, .buffer = buffer.id, .provisional = true});
  }

  void on_retired(RuleContext& context, const Buffer& buffer) override {
    if (const auto node = findings_.extract(buffer.id)) context.withdraw(node.mapped());
  }

  std::unordered_map<BufferId, FindingId> findings_;
};

}  // namespace

constinit const RuleDefinition leak{
    .explanation =
        {
            .summary = "A buffer is still allocated when the process ends.",
            .details =
                "The count is the number of such buffers from that line. It never fails a run, since the driver frees "
                "everything at exit.",
            .faulty = "cudaMalloc(&d, bytes);\n"
                      "return 0;\n",
            .fixed = "cudaMalloc(&d, bytes);\n"
                     "cudaFree(d);\n"
                     "return 0;\n",
        },
    .make = make<Leak>,
};

}  // namespace cuaudit::rules
