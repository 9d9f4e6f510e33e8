// The value of a fill does not fit a byte.
#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

bool fits_a_byte(std::int64_t value) {
  const auto low = static_cast<std::uint32_t>(value) & 0xFFU;
  const auto bits = static_cast<std::uint32_t>(value);
  return (value >= -128 && value <= 255) || bits == low * 0x01010101U || bits == low * 0x0101U;
}

class MemsetValue final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.call.succeeded() || transfer.fill == nullptr || transfer.fill->unit != 1 ||
        fits_a_byte(transfer.fill->value))
      return;
    context.raise({.rule = Rule::memset_value,
                   .facts = facts::MemsetValue{std::string(api_name(context.call.api)), transfer.fill->value},
                   .buffer = transfer.to.buffer_id()});
  }
};

}  // namespace

constinit const RuleDefinition memset_value{
    .explanation =
        {
            .summary = "The value of a fill does not fit a byte.",
            .details =
                "cudaMemset keeps only the lowest byte. Values from -128 to 255, and those made of one repeated byte, "
                "give no finding.",
            .faulty = "cudaMemset(d, 1000000, bytes);\n",
            .fixed = "thrust::fill_n(thrust::device, d, n, 1000000);\n",
        },
    .make = make<MemsetValue>,
};

}  // namespace cuaudit::rules
