#include "core/rules/engine/findings.h"

#include <algorithm>

namespace cuaudit::rules {
namespace {

// A finding that comes back after being withdrawn is written afresh, but a loop must not grow the journal for ever.
constexpr int write_limit = 3;
constexpr std::size_t reader_limit = 8;

}  // namespace

Findings::Counted Findings::count(const Key& key) {
  const auto [slot, fresh] = ids_.try_emplace(key, static_cast<FindingId>(entries_.size() + 1));
  if (fresh) entries_.emplace_back();
  Entry& entry = entries_.at(raw(slot->second) - 1);
  const bool wants_facts = ++entry.finding.count == 1 && entry.writes < write_limit;
  if (wants_facts) {
    entry.writes++;
  } else {
    sink_.put_count(slot->second, entry.finding.count);
  }
  return {slot->second, wants_facts};
}

void Findings::write(Finding finding) {
  const FindingId id = finding.id;
  finding.count = at(id).count;
  sink_.put(edit(id) = std::move(finding));
}

void Findings::withdraw(FindingId id) {
  if (stands(id)) sink_.put_count(id, --edit(id).count);
}

void Findings::escalate(FindingId id, Status fault) {
  Finding& finding = edit(id);
  if (finding.then_faulted) return;
  finding.level = Level::error;
  finding.then_faulted = fault;
  sink_.put(finding);
}

// A line that is retried again and again is taken to be always retried, so that it does not grow the journal.
void Findings::set_result_missing(FindingId id, bool missing) {
  Entry& entry = entries_.at(raw(id) - 1);
  std::optional<Failure>& failure = entry.finding.failure;
  if (!failure || failure->result_missing == missing || entry.retries == write_limit) return;
  failure->result_missing = missing;
  entry.retries += missing ? 0 : 1;
  sink_.put(entry.finding);
}

void Findings::add_kernel_site(FindingId id, SiteId code) {
  Finding& finding = edit(id);
  if (!finding.kernel_sites.empty()) return;
  finding.kernel_sites.push_back(code);
  sink_.put(finding);
}

void Findings::add_reader(FindingId id, SiteId reader) {
  Finding& finding = edit(id);
  if (!finding.failure) return;
  auto& readers = finding.failure->readers;
  if (readers.size() == reader_limit || std::find(readers.begin(), readers.end(), reader) != readers.end()) return;
  readers.push_back(reader);
  sink_.put(finding);
}

}  // namespace cuaudit::rules
