// What a run did not check, and why. Any of it keeps the run's verdict from being `clean`.
#pragma once

#include <string>

#include "core/model/names.h"

namespace cuaudit {

// In order of importance.
enum class Omission : std::uint8_t {
  lost_process,
  lost_record,
  lost_binary,
  no_calls_followed,
  unmatched_option,
  program_failed,
  unfinished_process,
  unfinished_calls,
  unverified_copies,
  skipped_launches,
  untraced_kernels,
  skipped_buffers,
  unprepared_buffers,
  unknown_arguments,
  unseen_calls,
  undecided_calls,
  not_compared,
};
template <>
inline constexpr auto names_of<Omission> = spelled("lost-process", "lost-record", "lost-binary", "no-calls-followed",
                                                   "unmatched-option", "program-failed", "unfinished-process",
                                                   "unfinished-calls", "unverified-copies", "skipped-launches",
                                                   "untraced-kernels", "skipped-buffers", "unprepared-buffers",
                                                   "unknown-arguments", "unseen-calls", "undecided-calls",
                                                   "not-compared");

// Whether the audit itself failed, so that the run must not pass.
constexpr bool fails_audit(Omission omission) { return omission <= Omission::unmatched_option; }

// Those with the same omission and reason add up.
struct Unchecked {
  Omission omission{};
  std::string reason;  // a clause, such as "the GPU was nearly full"
  std::uint64_t count = 1;
};

}  // namespace cuaudit
