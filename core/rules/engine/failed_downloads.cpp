#include "core/rules/engine/failed_downloads.h"

namespace cuaudit::rules {

void FailedDownloads::note(const state::Transfer& download, SiteId site, FindingId finding) {
  std::erase_if(missing_, [&](const Missing& each) {
    if (finding != FindingId::none) return each.finding == finding;
    // A retry from the same line may have made a new destination.
    const bool retried =
        each.destination.overlaps(download.to.span) || (each.site == site && each.destination.begin == Address{});
    if (retried) findings_.set_result_missing(each.finding, false);
    return retried;
  });
  if (finding == FindingId::none) return;
  findings_.set_result_missing(finding, true);
  missing_.push_back({finding, site, download.to.span});
}

}  // namespace cuaudit::rules
