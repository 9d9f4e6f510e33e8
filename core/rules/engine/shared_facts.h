// Builds the facts that several rules share.
#pragma once

#include "core/state/launch_facts.h"

namespace cuaudit::rules {

// The buffer of a download that has statistics and fetches what a kernel may have written; otherwise null. Under --deep
// the summaries say more, so there is none.
const state::Buffer* downloaded_output(const state::State& state, const state::Transfer& transfer);

inline facts::Digests digests_of(const Completion& completion) {
  return {completion.source, completion.before, completion.after};
}

inline facts::Free free_of(const state::Buffer& buffer) { return {buffer.freed_at, buffer.freed_by_reset}; }

// For a copy whose ends differ.
facts::Race race_of(const state::PendingCopy& copy, const Completion& completion, Verdict verdict,
                    const state::Streams& streams);

constexpr Level level_of(facts::Race race) {
  if (race == facts::Race::likely) return Level::note;
  return race == facts::Race::possible ? Level::warning : Level::error;
}

}  // namespace cuaudit::rules
