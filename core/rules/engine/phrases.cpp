#include "core/rules/engine/phrases.h"

#include <bit>

#include "core/model/format.h"

namespace cuaudit::rules {
namespace {

std::string dimensions(Dim3 size) {
  return size.y == 1 && size.z == 1 ? std::to_string(size.x) : formatted("({}, {}, {})", size.x, size.y, size.z);
}

std::string value_of(const Argument& argument) {
  if (argument.passing == Passing::member || (argument.size == 0 && argument.passing == Passing::scalar))
    return "{...}";
  if (argument.passing != Passing::scalar) return argument.value == 0 ? "null" : formatted("{:#x}", argument.value);
  if (argument.type == "float")
    return formatted("{}", std::bit_cast<float>(static_cast<std::uint32_t>(argument.value)));
  if (argument.type == "double") return formatted("{}", std::bit_cast<double>(argument.value));
  if (argument.type.starts_with("unsigned") || argument.size > 8) return std::to_string(argument.value);
  const unsigned unused_bits = 64U - 8U * argument.size;
  return std::to_string(static_cast<std::int64_t>(argument.value << unused_bits) >> unused_bits);
}

}  // namespace

std::string_view api_name(Api api) {
  const std::string_view name = info(api).name;
  return name.substr(0, name.rfind("_v"));
}

std::string kernel_phrase(std::string_view kernel) {
  constexpr std::size_t longest = 160;
  if (kernel.empty()) return "a kernel";
  return formatted("kernel `{}{}`", kernel.substr(0, longest), kernel.size() > longest ? "..." : "");
}

std::string_view noun(Direction direction) {
  if (direction == Direction::upload) return "upload";
  return direction == Direction::download ? "download" : "copy";
}

std::string_view noun(const Transfer& transfer) {
  return transfer.copy != nullptr ? noun(direction_of(*transfer.copy)) : "fill";
}

std::string exact_size(Bytes bytes) {
  if (bytes == 1) return "1 byte";
  return bytes < 1024 ? formatted("{} bytes", bytes) : formatted("{} bytes ({})", bytes, format_size(bytes));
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

Detail launch_detail(const Launch& launch) {
  std::string text = formatted("it was launched as <<<{}, {}", dimensions(launch.grid), dimensions(launch.block));
  text += launch.shared == 0 ? ">>>" : formatted(", {}>>>", launch.shared);
  if (!launch.arguments_known) return {text};
  std::vector<std::string> values;
  for (const Argument& argument : launch.arguments) {
    if (argument.index == values.size()) values.push_back(value_of(argument));
  }
  return {formatted("{}({})", text, joined(values, ", "))};
}

Detail digest_detail(const Completion& completion) {
  const auto hex = [](std::optional<Digest> digest) { return digest ? formatted("{:016x}", raw(*digest)) : "unknown"; };
  return {formatted("digests: source {}, destination {} before and {} after", hex(completion.source),
                    hex(completion.before), hex(completion.after))};
}

void add_mismatch(Finding& finding, const PendingCopy& copy, const Completion& completion, Verdict verdict,
                  const Streams& streams) {
  finding.details.push_back(digest_detail(completion));
  finding.injected = copy.injected;
  if (verdict == Verdict::raced) {
    finding.level = Level::note;
    finding.cause = FindingId::none;
    finding.details.push_back({"or else other work, or the program, changed an end before it was read"});
    finding.help = "to be sure, run the copy with no other work in flight";
  } else if (copy.may_have_raced(streams)) {
    finding.level = Level::warning;
    finding.details.push_back(
        {"or else a kernel on another stream, which nothing orders with this copy, wrote an end"});
  }
}

void add_status(Finding& finding, const Call& call) {
  if (call.succeeded()) return;
  finding.details.push_back({formatted("{} returned {}", api_name(call), status_name(call.status))});
  if (!call.reason.empty()) finding.details.push_back({"the driver says: " + call.reason});
}

}  // namespace cuaudit::rules
