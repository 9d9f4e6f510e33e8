// The table of the command's verbs.
#pragma once

#include <array>
#include <string_view>

#include "core/model/options.h"

namespace cuaudit::cli {

enum class Verb : std::uint8_t { run, report, replay, scan, diff, explain, doctor };

struct VerbInfo {
  Verb verb;
  std::string_view word;
  std::string_view usage;
  std::string_view purpose;
  std::size_t fewest_operands;
  std::size_t most_operands;
};

inline constexpr auto verbs = std::to_array<VerbInfo>({
    {Verb::run, "", "[options] [--] PROGRAM [ARG...]", "Audit a program and its children", 1, SIZE_MAX},
    {Verb::report, "report", "report [options] DIR...", "Report from the journals that --out kept", 1, SIZE_MAX},
    {Verb::replay, "replay", "replay [options] LOG", "Judge a call log of --log again", 1, 1},
    {Verb::scan, "scan", "scan [options] BINARY...", "List calls whose status is ignored; runs nothing", 1, SIZE_MAX},
    {Verb::diff, "diff", "diff [options] LOG LOG", "Find the first launch or copy at which two runs differ", 2, 2},
    {Verb::explain, "explain", "explain [TOPIC]", "Describe a rule, a CUDA error or a symptom; or list the rules", 0,
     1},
    {Verb::doctor, "doctor", "doctor [BINARY]", "Check the driver, the GPUs, CUPTI and a binary", 0, 1},
});

constexpr bool takes(Verb verb, const OptionInfo& option) {
  if (verb == Verb::doctor) return option.name == "cupti" || option.name == "sanitizer";
  return verb == Verb::run || (verb != Verb::explain && !option.shapes_run);
}

}  // namespace cuaudit::cli
