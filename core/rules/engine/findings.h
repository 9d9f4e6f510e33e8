// The findings of a process. Repeats from one site share a finding, so their number is bounded by the program's size.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "core/model/process_record.h"

namespace cuaudit::rules {

class Findings {
 public:
  // `variant` tells apart findings of one rule at one site, such as failures with different statuses.
  using Key = std::tuple<Rule, SiteId, int>;

  explicit Findings(RecordSink& sink) : sink_(sink) {}

  // Counts one more occurrence, and says whether the finding's text is wanted, which `write` then takes.
  struct Raised {
    FindingId id;
    bool wants_text;
  };
  Raised count(const Key& key);
  void write(Finding finding);

  // Takes back one occurrence of a provisional finding.
  void withdraw(FindingId id);
  void escalate(FindingId id, Detail why);
  void add_reader(FindingId id, SiteId reader);

  [[nodiscard]] const Finding& at(FindingId id) const { return entries_.at(raw(id) - 1).finding; }
  [[nodiscard]] bool stands(FindingId id) const { return id != FindingId::none && at(id).count > 0; }

 private:
  struct Entry {
    Finding finding;
    int texts = 0;
  };

  Finding& edit(FindingId id) { return entries_.at(raw(id) - 1).finding; }

  RecordSink& sink_;
  std::map<Key, FindingId> ids_;
  std::vector<Entry> entries_;
};

}  // namespace cuaudit::rules
