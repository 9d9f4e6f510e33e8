// A call failed, and no other rule says why.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

void describe_allocation(Finding& finding, const Call& call, Bytes bytes) {
  finding.message = formatted("{} could not allocate {}", api_name(call), format_size(bytes));
  const auto as_signed = static_cast<std::int64_t>(bytes);
  if (as_signed >= 0) return;
  finding.details.push_back({formatted("the size is {} as a signed number, so its arithmetic overflowed", as_signed)});
  finding.help = "compute the size in size_t, and test the status";
}

class UncheckedError final : public Check {
  void on_unexplained(RuleContext& context) override {
    const Call& call = context.call;
    // After a fault every call fails with it, which says nothing new.
    if (is_sticky(call.status)) return;
    context.diagnose({Rule::unchecked_error}, [&](Finding& finding) {
      finding.message = formatted("{} failed", api_name(call));
      finding.help = "test the status, and stop or recover when it is not cudaSuccess";
      add_status(finding, call);
      const auto* allocation = std::get_if<Allocate>(&call.operation);
      if (allocation != nullptr && allocation->range.size > 1)
        describe_allocation(finding, call, allocation->range.size);
      finding.cause = context.causes.outage;
      // Once a call has broken a capture, the rest of the capture fails too.
      if (call.status == capture_invalidated) finding.cause = latest_;
    });
    if (call.status != capture_invalidated) latest_ = context.diagnosis();
  }

  static constexpr Status capture_invalidated{901};
  FindingId latest_ = FindingId::none;
};

}  // namespace

constinit const RuleDefinition unchecked_error{
    .rule = Rule::unchecked_error,
    .explanation =
        {
            .summary = "A call failed and its status was ignored.",
            .details =
                "The reporter follows the status through the machine code after the call, and through later calls of "
                "cudaGetLastError. If nothing reads it, this is an error; if the analysis cannot tell, a warning. A "
                "status that was read is a handled-error note, unless the program then uses what the call should have "
                "produced. An ignored failure of a query, with no consequence, is a note.",
            .faulty = "cudaMalloc(&d, bytes);\n"
                      "scale<<<blocks, 256>>>(d, n);\n",
            .fixed = "if (cudaMalloc(&d, bytes) != cudaSuccess) return fail(\"out of GPU memory\");\n"
                     "scale<<<blocks, 256>>>(d, n);\n",
        },
    .make = make<UncheckedError>,
};

}  // namespace cuaudit::rules
