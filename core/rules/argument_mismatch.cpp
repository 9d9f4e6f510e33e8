// A floating-point argument holds the bits of another type.
#include <bit>
#include <cmath>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

// As a float, any larger integer could be a tiny constant that was meant, such as 1e-40.
constexpr std::int64_t largest_in_float = 65536;
constexpr std::int64_t largest_in_double = std::int64_t{1} << 28U;

// All bits set is a usual way to write NaN.
std::optional<std::int64_t> small_integer_in(const Argument& argument) {
  const bool narrow = argument.size == sizeof(float);
  const std::int64_t value =
      narrow ? static_cast<std::int32_t>(argument.value) : static_cast<std::int64_t>(argument.value);
  const std::int64_t largest = narrow ? largest_in_float : largest_in_double;
  return value != 0 && value != -1 && value >= -largest && value <= largest ? std::optional(value) : std::nullopt;
}

bool holds_float(const Argument& argument) {
  const float size = std::abs(std::bit_cast<float>(static_cast<std::uint32_t>(argument.value)));
  return argument.size == sizeof(double) && argument.value <= UINT32_MAX && size > 1e-20F && size < 1e20F;
}

class ArgumentMismatch final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    // The compiler converts the arguments of <<<>>>.
    if (kernel.launch.chevrons || !kernel.accepted) return;
    for (const Argument& argument : kernel.launch.arguments) {
      if (argument.passing != Passing::scalar || (argument.type != "float" && argument.type != "double")) continue;
      if (const auto integer = small_integer_in(argument)) {
        context.raise({.rule = Rule::argument_mismatch, .facts = facts::IntegerAsFloat{argument, *integer}});
      } else if (holds_float(argument)) {
        context.raise({.rule = Rule::argument_mismatch, .facts = facts::FloatAsDouble{argument}});
      }
    }
  }
};

}  // namespace

constinit const RuleDefinition argument_mismatch{
    .explanation =
        {
            .summary = "A floating-point argument holds the bits of a small integer or of a float.",
            .details =
                "cudaLaunchKernel and cuLaunchKernel copy an argument's bytes and convert nothing. The type comes "
                "from the kernel's mangled name, so an extern \"C\" kernel gives no finding; nor do 0, -1, or a "
                "value whose other four bytes were not zero.",
            .faulty = "int factor = 3;\n"
                      "void* arguments[] = {&d, &factor};\n"
                      "cudaLaunchKernel((void*)scale, blocks, 256, arguments);\n",
            .fixed = "float factor = 3;\n"
                     "void* arguments[] = {&d, &factor};\n"
                     "cudaLaunchKernel((void*)scale, blocks, 256, arguments);\n",
        },
    .make = make<ArgumentMismatch>,
};

}  // namespace cuaudit::rules
