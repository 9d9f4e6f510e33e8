// The findings of a process. Repeats from one site share a finding, so their number is bounded by the program's size.
#pragma once

#include <compare>
#include <map>
#include <vector>

#include "core/model/process_record.h"

namespace cuaudit::rules {

class Findings {
 public:
  // Occurrences with equal keys are repeats. One that follows from an earlier finding is kept apart from one that does
  // not, so that accepting the earlier finding cannot hide it.
  struct Key {
    Rule rule{};
    SiteId site = SiteId::none;
    std::size_t kind = 0;
    Level level{};
    Status status{};
    FindingId cause = FindingId::none;
    SiteId if_read = SiteId::none;                 // the last of those that it depends on
    auto operator<=>(const Key&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  struct Counted {
    FindingId id;
    bool wants_facts;  // which `write` then takes
  };

  explicit Findings(RecordSink& sink) : sink_(sink) {}

  Counted count(const Key& key);
  void write(Finding finding);

  // Takes back one occurrence of a finding.
  void withdraw(FindingId id);
  // The launch that the finding is about has faulted, which makes it an error.
  void escalate(FindingId id, Status fault);
  void add_reader(FindingId id, SiteId reader);
  void add_kernel_site(FindingId id, SiteId code);
  void set_result_missing(FindingId id, bool missing);
  void set_last_failure(FindingId id) { sink_.put_last_failure(id); }

  [[nodiscard]] const Finding& at(FindingId id) const { return entries_.at(raw(id) - 1).finding; }
  [[nodiscard]] bool stands(FindingId id) const { return id != FindingId::none && at(id).count > 0; }

 private:
  struct Entry {
    Finding finding;
    int writes = 0;
    int retries = 0;
  };

  Finding& edit(FindingId id) { return entries_.at(raw(id) - 1).finding; }

  RecordSink& sink_;
  std::map<Key, FindingId> ids_;
  std::vector<Entry> entries_;
};

}  // namespace cuaudit::rules
