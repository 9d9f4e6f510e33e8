// The table of rules: each one's id and the level that it normally has.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/model/names.h"

namespace cuaudit {

enum class Level : std::uint8_t { note, warning, error };
template <>
inline constexpr auto names_of<Level> = spelled("note", "warning", "error");

enum class Rule : std::uint8_t {
  cuda_unavailable,
  unchecked_error,
  failed_launch,
  kernel_fault,
  noop_copy,
  corrupt_copy,
  nothing_audited,
  stale_result,
  out_of_bounds,
  wrong_pointer,
  use_after_free,
  invalid_free,
  host_pointer_in_kernel,
  wrong_device,
  shallow_copy,
  short_copy,
  lost_result,
  uninitialized_read,
  in_flight_buffer,
  unsynced_copy,
  stream_race,
  pitch_mismatch,
  memset_value,
  noop_kernel,
  discarded_status,
  handled_error,
  leak,
  redundant_copy,
  pageable_async,
  uncaptured_launch,
  unverified_copy,
  argument_mismatch,
  kernel_overrun,
  uninitialized_input,
  partial_write,
  not_a_number,
  early_read,
  divergence,
};

struct RuleInfo {
  Rule rule;
  std::string_view id;
  Level level;
};

inline constexpr auto rule_table = std::to_array<RuleInfo>({
    {Rule::cuda_unavailable, "cuda-unavailable", Level::error},
    {Rule::unchecked_error, "unchecked-error", Level::error},
    {Rule::failed_launch, "failed-launch", Level::error},
    {Rule::kernel_fault, "kernel-fault", Level::error},
    {Rule::noop_copy, "noop-copy", Level::error},
    {Rule::corrupt_copy, "corrupt-copy", Level::error},
    {Rule::nothing_audited, "nothing-audited", Level::error},
    {Rule::stale_result, "stale-result", Level::warning},
    {Rule::out_of_bounds, "out-of-bounds", Level::error},
    {Rule::wrong_pointer, "wrong-pointer", Level::error},
    {Rule::use_after_free, "use-after-free", Level::error},
    {Rule::invalid_free, "invalid-free", Level::error},
    {Rule::host_pointer_in_kernel, "host-pointer-in-kernel", Level::warning},
    {Rule::wrong_device, "wrong-device", Level::warning},
    {Rule::shallow_copy, "shallow-copy", Level::warning},
    {Rule::short_copy, "short-copy", Level::warning},
    {Rule::lost_result, "lost-result", Level::warning},
    {Rule::uninitialized_read, "uninitialized-read", Level::warning},
    {Rule::in_flight_buffer, "in-flight-buffer", Level::error},
    {Rule::unsynced_copy, "unsynced-copy", Level::warning},
    {Rule::stream_race, "stream-race", Level::warning},
    {Rule::pitch_mismatch, "pitch-mismatch", Level::warning},
    {Rule::memset_value, "memset-value", Level::warning},
    {Rule::noop_kernel, "noop-kernel", Level::warning},
    {Rule::discarded_status, "discarded-status", Level::warning},
    {Rule::handled_error, "handled-error", Level::note},
    {Rule::leak, "leak", Level::note},
    {Rule::redundant_copy, "redundant-copy", Level::note},
    {Rule::pageable_async, "pageable-async", Level::note},
    {Rule::uncaptured_launch, "uncaptured-launch", Level::warning},
    {Rule::unverified_copy, "unverified-copy", Level::error},
    {Rule::argument_mismatch, "argument-mismatch", Level::warning},
    {Rule::kernel_overrun, "kernel-overrun", Level::error},
    {Rule::uninitialized_input, "uninitialized-input", Level::warning},
    {Rule::partial_write, "partial-write", Level::warning},
    {Rule::not_a_number, "not-a-number", Level::warning},
    {Rule::early_read, "early-read", Level::warning},
    {Rule::divergence, "divergence", Level::error},
});

constexpr const RuleInfo& info(Rule rule) { return rule_table.at(static_cast<std::size_t>(rule)); }

constexpr std::optional<Rule> rule_named(std::string_view id) {
  for (const RuleInfo& row : rule_table) {
    if (row.id == id) return row.rule;
  }
  return std::nullopt;
}

// What `cuaudit explain` and the rule reference say. Each rule's file holds its own.
struct Explanation {
  std::string_view summary;  // one sentence
  std::string_view details;  // when it fires and when it stays quiet
  std::string_view faulty;   // a few lines of CUDA C++
  std::string_view fixed;
};

}  // namespace cuaudit
