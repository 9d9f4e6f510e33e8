// Which earlier finding explains a later one, so that one fault gives one root.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "core/rules/engine/findings.h"
#include "core/state/buffers.h"

namespace cuaudit::rules {

using namespace state;  // NOLINT(google-build-using-namespace)

class Causes {
 public:
  // A write that should have happened and did not.
  struct Missed {
    FindingId finding = FindingId::none;
    Tick tick = 0;
    bool by_kernel = false;
  };

  FindingId outage = FindingId::none;  // CUDA cannot be used at all
  FindingId fault = FindingId::none;   // a kernel has faulted, and every call since fails

  void allocation_failed(const Allocate& allocation, SiteId site, FindingId finding);
  void allocation_succeeded(const Allocate& allocation, SiteId site);
  [[nodiscard]] FindingId failed_allocation() const;

  void blame_address(Address address, FindingId finding);
  [[nodiscard]] FindingId of_address(Address address) const;

  // The first standing finding about a buffer takes the later ones under it.
  void blame_buffer(BufferId buffer, FindingId finding, const Findings& findings);
  [[nodiscard]] FindingId of_buffer(BufferId buffer) const;

  // With no buffer, the write could have been meant for any.
  void missed_write(const Buffer* buffer, Missed missed);
  [[nodiscard]] Missed missed(const Buffer& buffer) const;

  // A finding about a launch, which explains a fault if one follows.
  void suspect(SiteId launch, FindingId finding) { suspicions_.try_emplace(launch, finding); }
  [[nodiscard]] FindingId suspicion(SiteId launch) const;

  // The first standing finding that was made with this mistake; `finding` if there is none.
  FindingId first_with(Rule rule, std::uint64_t mistake, FindingId finding, const Findings& findings);

  // The thread's last-error slot: returns the failures that a read of `status` stands for.
  void set_last_error(std::uint32_t thread, Status status, FindingId finding);
  std::vector<FindingId> read_last_error(std::uint32_t thread, Status status, bool clears);

 private:
  struct FailedAllocation {
    Address result;
    SiteId site;
    FindingId finding;
  };

  std::vector<FailedAllocation> failed_allocations_;
  std::unordered_map<Address, FindingId> addresses_;
  std::unordered_map<BufferId, FindingId> buffers_;
  std::unordered_map<BufferId, Missed> missed_;
  Missed missed_anywhere_;
  std::map<std::pair<Rule, std::uint64_t>, FindingId> mistakes_;
  std::unordered_map<SiteId, FindingId> suspicions_;
  std::unordered_map<std::uint32_t, std::vector<std::pair<Status, FindingId>>> last_errors_;
};

}  // namespace cuaudit::rules
