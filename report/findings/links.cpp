#include "report/findings/links.h"

#include <map>

#include <algorithm>
#include "report/findings/forest.h"
#include "report/places.h"
#include "report/wording/status_use.h"

namespace cuaudit::report {
namespace {

// NVIDIA's libraries handle their own failures and manage their own memory, so only what is certain stands there.
bool stands(const ProcessRecord& record, const Finding& finding) {
  if (finding.count == 0 || (finding.provisional && !record.exited)) return false;
  if (finding.if_failed && !record.was_killed() && record.exit_status == 0) return false;
  const auto is_read = [&](SiteId site) { return site_of(record, site).status == StatusUse::read; };
  if (!std::ranges::all_of(finding.if_read, is_read)) return false;
  return !site_of(record, finding.site).in_library || (!finding.failure && finding.level == Level::error);
}

// Tested, and then cleared from the last error: how a program that does without the memory goes on.
bool was_recovered_from(const ProcessRecord& record, const Finding& allocation) {
  return site_of(record, allocation.site).status == StatusUse::read && !allocation.failure->readers.empty();
}

class Linker {
 public:
  Linker(const ProcessRecord& record, FindingId kept) : record_(record) {
    for (const Finding& finding : record.findings) {
      const bool is_kept = finding.id == kept && finding.count != 0;
      if (!is_kept && !stands(record, finding)) continue;
      if (stands(record, finding)) index_of_.emplace(finding.id, linked_.size());
      linked_.push_back({.finding = &finding, .injected = finding.injected});
    }
  }

  std::vector<LinkedFinding> link() && {
    for (std::size_t i = 0; i < linked_.size(); i++) choose_cause(i);
    Parents parents = causes_of(linked_);
    break_cycles(parents);
    for (const std::size_t i : parents_first(parents)) {
      if (!parents[i]) linked_[i].cause.reset();
      linked_[i].injected |= parents[i] && linked_[*parents[i]].injected;
    }
    return std::move(linked_);
  }

 private:
  void choose_cause(std::size_t index) {
    LinkedFinding& linked = linked_[index];
    for (const Cause& cause : linked.finding->causes) {
      const auto earlier = index_of_.find(cause.finding);
      if (earlier == index_of_.end()) {
        // The findings that one outage or one fault explains stay together when the first of them is dropped.
        if (cause.link != Link::unavailable && (cause.link <= Link::out_of_memory || cause.link == Link::same_error))
          continue;
        index_of_.emplace(cause.finding, index);
        return;
      }
      if (cause.link == Link::unset_pointer && !left_pointer(linked, cause, *linked_[earlier->second].finding))
        continue;
      linked.cause = {earlier->second, cause.link, cause.link != Link::unset_pointer || cause.identified};
      linked.uses_result = cause.uses_result;
      linked.possible_allocation = nullptr;
      return;
    }
  }

  bool left_pointer(LinkedFinding& linked, const Cause& cause, const Finding& allocation) const {
    if (!allocation.failure) return false;
    if (cause.identified || status_use(record_, allocation) != StatusUse::read) return true;
    if (was_recovered_from(record_, allocation)) return false;
    if (!cause.variable_holds && cause.uses_result) linked.possible_allocation = &allocation;
    return cause.variable_holds;
  }

  const ProcessRecord& record_;
  std::vector<LinkedFinding> linked_;
  std::map<FindingId, std::size_t> index_of_;
};

}  // namespace

std::vector<LinkedFinding> link_findings(const ProcessRecord& record, FindingId kept) {
  return Linker(record, kept).link();
}

}  // namespace cuaudit::report
