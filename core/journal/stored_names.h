// The names under which journals and logs store fields and alternatives. They never change.
#pragma once

#include "core/journal/codec.h"
#include "core/journal/version_1.h"

namespace cuaudit::journal {

// A field is stored under its own name, unless it has been renamed since. tests/journal notices a missing row.
constexpr std::string_view stored_name(std::string_view field) {
  constexpr auto renamed = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"benign", "minor"},
      {"copy_id", "ticket"},
      {"declared", "side"},
      {"deep", "summaries"},
      {"first_copy", "first_ticket"},
      {"from_poison", "from_fill"},
      {"from_redzone", "from_guard"},
      {"has_front_redzone", "guarded_in_front"},
      {"has_redzone", "guarded"},
      {"kind", "origin"},
      {"notices", "gaps"},
      {"pointer", "place"},
      {"poisoned", "filled"},
      {"scan", "watch"},
      {"scan_results", "readings"},
      {"scans", "watches"},
      {"skip_reason", "gap"},
      {"snapshots", "deep"},
      {"statistics", "figures"},
  });
  for (const auto& [own, stored] : renamed) {
    if (own == field) return stored;
  }
  return field;
}

// The "type" of each alternative, in the variant's order.
constexpr auto type_names(const Operation* /*tag*/) {
  return spelled("other", "allocate", "release", "export", "reset", "unload", "copy", "copy-batch", "fill", "launch",
                 "graph-build", "graph-launch", "graph-destroy", "order", "enable-peer", "read-last-error",
                 "library-call");
}

constexpr auto type_names(const Event* /*tag*/) {
  return spelled("call", "overrun", "completion", "conditions", "driver-attempt", "progress", "readings", "early-read",
                 "unchecked", "poison-lost", "crash", "kernel-trace", "annotation");
}

template <class... Kinds>
constexpr auto type_names(const std::variant<facts::CallFailed, Kinds...>* /*tag*/) {
  return spelled(facts::CallFailed::kind, Kinds::kind...);
}
constexpr auto type_names(const LogFraming* /*tag*/) { return spelled("header", "process", "site", "end"); }

}  // namespace cuaudit::journal
