#include "report/wording/facts/terms.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "core/model/format.h"
#include "core/model/function_name.h"
#include "core/model/text.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

std::string value_of(const Subject& subject, const facts::PassedArgument& passed) {
  const Argument& argument = passed.argument;
  if (argument.passing == Passing::member) return "{...}";
  if (argument.passing == Passing::scalar) return argument.size == 0 ? "{...}" : scalar_value(argument);
  if (const auto& buffer = passed.buffer) {
    return formatted("[{}{} {}]{}", buffer->freed ? "freed " : "", format_size(buffer->size),
                     origin_phrase(subject, buffer->allocated),
                     buffer->offset == 0 ? "" : formatted(" + {} B", buffer->offset));
  }
  if (is_pageable(argument.memory)) return formatted("[{} memory]", name_of(argument.memory));
  return argument.value == 0 ? "null" : formatted("{:#x}", argument.value);
}

// The fewest digits that tell the number from its neighbours. fmt's choice of an exponent depends on its version.
std::string shortest(float number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::general).ptr};
}

}  // namespace

std::string chevrons(Dim3 grid, Dim3 block, Bytes shared) {
  const auto dimensions = [](Dim3 size) {
    return size.y == 1 && size.z == 1 ? std::to_string(size.x) : formatted("({}, {}, {})", size.x, size.y, size.z);
  };
  return formatted("<<<{}, {}{}>>>", dimensions(grid), dimensions(block), shared == 0 ? "" : formatted(", {}", shared));
}

std::string scalar_value(const Argument& argument) {
  if (argument.type == "float") return shortest(std::bit_cast<float>(static_cast<std::uint32_t>(argument.value)));
  if (argument.type == "double") return formatted("{}", std::bit_cast<double>(argument.value));
  if (argument.type.starts_with("unsigned") || argument.size > 8) return std::to_string(argument.value);
  const unsigned unused_bits = 64U - 8U * argument.size;
  return std::to_string(static_cast<std::int64_t>(argument.value << unused_bits) >> unused_bits);
}

std::string kernel_phrase(std::string_view kernel, const SiteLabel& label) {
  constexpr std::size_t longest = 160;
  if (label.is_range) return formatted("{} (in `{}`)", kernel_phrase(kernel), label.text);
  if (!label.text.empty()) return formatted("kernel `{}`", label.text);
  if (kernel.empty()) return "a kernel";
  if (const std::string lambda = lambda_phrase(kernel); !lambda.empty()) return "the kernel of " + lambda;
  return formatted("kernel `{}{}`", kernel.substr(0, longest), kernel.size() > longest ? "..." : "");
}

std::string kernel_phrase(const Subject& subject) {
  return kernel_phrase(subject.kernel, subject.label(subject.finding.site));
}

std::string origin_phrase(const Subject& subject, SiteId allocated) {
  return quoted_name(subject.label(allocated).text) + "from " + brief_place(subject.place(allocated));
}

std::string exact_size(Bytes bytes) {
  return bytes < 1024 ? counted(bytes, "byte") : formatted("{} bytes ({})", bytes, format_size(bytes));
}

std::string_view block_noun(Memory memory) {
  switch (memory) {
    case Memory::heap:
      return "heap block";
    case Memory::pinned:
      return "pinned buffer";
    case Memory::managed:
      return "managed buffer";
    case Memory::array:
      return "array";
    default:
      return "device buffer";
  }
}

std::string argument_phrase(const Argument& argument) {
  const std::string type = argument.type.empty() ? "" : formatted(" ({})", argument.type.substr(0, 80));
  return formatted("{}argument {}{}", argument.passing == Passing::member ? "a member of " : "", argument.index + 1,
                   type);
}

Remark describe_launch(const Subject& subject, const facts::LaunchCall& launch) {
  const std::string text = "it was launched as " + chevrons(launch.grid, launch.block, launch.shared);
  if (!launch.arguments) return {text};
  std::vector<std::string> values;
  for (const facts::PassedArgument& passed : *launch.arguments) {
    if (passed.argument.index == values.size()) values.push_back(value_of(subject, passed));
  }
  return {formatted("{}({})", text, joined(values, ", "))};
}

std::string trace_command(const ProcessInfo& process, std::string_view kernel, const SiteLabel& label) {
  const bool is_usable =
      !kernel.empty() && !label.text.empty() && !label.is_range && label.text.find_first_of("[\\") == std::string::npos;
  const std::string name = is_usable ? label.text : bare_name(kernel);
  std::vector<std::string> words{"cuaudit", "--kernel", name.empty() ? "*" : name};
  if (process.command.empty()) words.push_back(process.program);
  words.insert(words.end(), process.command.begin(), process.command.end());
  std::ranges::transform(words, words.begin(), shell_word);
  return joined(words, " ") + (process.hides_arguments ? " ARG..." : "");
}

std::string thread_phrase(const KernelAccess& access, const facts::LaunchCall& launch) {
  const auto index = [](std::uint32_t linear, Dim3 size) {
    const std::uint32_t row = linear / std::max(size.x, 1U);
    const std::uint32_t x = linear % std::max(size.x, 1U);
    if (size.z > 1) return formatted("({}, {}, {})", x, row % std::max(size.y, 1U), row / std::max(size.y, 1U));
    return size.y > 1 ? formatted("({}, {})", x, row) : std::to_string(linear);
  };
  return formatted("thread {} of block {}", index(access.thread, launch.block), index(access.block, launch.grid));
}

std::string_view past_tense(AccessKind does) {
  return does == AccessKind::read ? "read" : does == AccessKind::write ? "wrote" : "atomically updated";
}

std::string launch_phrase(const Subject& subject, const facts::NumberedLaunch& launch) {
  if (launch.graph) return "a kernel of this graph";
  return launch.kernel.empty()
             ? "a kernel"
             : formatted("launch {} of {}", launch.number, kernel_phrase(launch.kernel, subject.label(launch.site)));
}

std::string_view unit_of(const facts::Elements& elements) {
  return elements.element == Element::unknown ? "byte" : "element";
}

std::uint64_t length_of(const facts::Elements& elements) { return elements.buffer_size / width_of(elements.element); }

std::int64_t index_of(const facts::Elements& elements) { return elements.offset / width_of(elements.element); }

std::string buffer_phrase(const Subject& subject, const facts::Elements& elements) {
  return "the buffer " + origin_phrase(subject, elements.allocated);
}

std::string position_phrase(const Subject& subject, const facts::Elements& elements) {
  if (elements.in_pool) return formatted("element {} of its output", index_of(elements));
  return formatted("{} {} of {}", unit_of(elements), index_of(elements), buffer_phrase(subject, elements));
}

Wording with_launch(const Subject& subject, Wording wording, const facts::NumberedLaunch& launch,
                    std::initializer_list<const facts::Elements*> shown) {
  wording.names_one_launch = true;
  if (launch.call.arguments || (!launch.graph && launch.call.block.volume() > 1))
    wording.details.push_back(describe_launch(subject, launch.call));
  for (const facts::Elements* elements : shown) {
    if (elements == nullptr || elements->parts.empty()) continue;
    const bool outside = static_cast<Bytes>(elements->offset) >= elements->buffer_size;
    wording.maps.push_back(
        {.title = formatted("{}, {}", buffer_phrase(subject, *elements), format_size(elements->buffer_size)),
         .parts = elements->parts,
         .overrun_before = elements->offset < 0,
         .overrun_after = outside && elements->offset >= 0});
  }
  return wording;
}

Remark describe_digests(const facts::Digests& digests) {
  const auto hex = [](std::optional<Digest> digest) { return digest ? formatted("{:016x}", raw(*digest)) : "unknown"; };
  return {formatted("digests: source {}, destination {} before and {} after", hex(digests.source), hex(digests.before),
                    hex(digests.after))};
}

}  // namespace cuaudit::report
