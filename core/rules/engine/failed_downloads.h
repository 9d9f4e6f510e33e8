// The downloads that failed, until another one fills their destination.
#pragma once

#include <vector>

#include "core/rules/engine/findings.h"
#include "core/state/work.h"

namespace cuaudit::rules {

class FailedDownloads {
 public:
  explicit FailedDownloads(Findings& findings) : findings_(findings) {}

  // `finding` is that of the failure, and none for a download that succeeded.
  void note(const state::Transfer& download, SiteId site, FindingId finding);

 private:
  struct Missing {
    FindingId finding;
    SiteId site;
    Range destination;
  };

  Findings& findings_;
  std::vector<Missing> missing_;  // the latest failure of each finding
};

}  // namespace cuaudit::rules
