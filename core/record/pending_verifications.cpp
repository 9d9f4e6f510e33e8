#include "core/record/pending_verifications.h"

#include <mutex>

namespace cuaudit::record {

using probe::Verification;

void PendingVerifications::add(Verifications& more) {
  const std::lock_guard guard(lock_);
  count_ += more.size();
  list_.splice(list_.end(), more);
}

// The caller holds `completing_`.
template <class Choose>
void PendingVerifications::complete_chosen(const Choose& choose) {
  Verifications taken;
  {
    const std::lock_guard guard(lock_);
    for (auto next = list_.begin(); next != list_.end();) {
      const auto at = next++;
      const Choice choice = choose(*at);
      if (choice == Choice::stop) break;
      if (choice == Choice::take) taken.splice(taken.end(), list_, at);
    }
  }
  for (Verification& each : taken) complete_(each.finish());
  count_ -= taken.size();
}

void PendingVerifications::collect_oldest() {
  if (empty()) return;
  const std::unique_lock guard(completing_, std::try_to_lock);
  if (guard) complete_chosen([](const Verification& each) { return each.ready() ? Choice::take : Choice::stop; });
}

void PendingVerifications::collect_all() {
  if (empty()) return;
  const std::lock_guard guard(completing_);
  complete_chosen([](const Verification& each) { return each.ready() ? Choice::take : Choice::leave; });
}

void PendingVerifications::abandon(const Reset& reset) {
  const std::lock_guard guard(completing_);
  complete_chosen([&](const Verification& each) {
    return reset.ends(each.home().context, each.home().device) ? Choice::take : Choice::leave;
  });
}

void PendingVerifications::abandon_all() {
  if (empty()) return;
  const std::lock_guard guard(completing_);
  complete_chosen([](const Verification& /*each*/) { return Choice::take; });
}

}  // namespace cuaudit::record
