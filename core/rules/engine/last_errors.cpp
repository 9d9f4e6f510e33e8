#include "core/rules/engine/last_errors.h"

namespace cuaudit::rules {

void LastErrors::set(std::uint32_t thread, Status status, FindingId finding) {
  constexpr std::size_t thread_limit = 4096;
  constexpr std::size_t failure_limit = 16;
  if (slots_.size() == thread_limit) slots_.clear();
  auto& failures = slots_[thread];
  std::erase(failures, std::pair(status, finding));
  if (failures.size() == failure_limit) failures.erase(failures.begin());
  failures.emplace_back(status, finding);
}

std::vector<FindingId> LastErrors::read(std::uint32_t thread, Status status, bool clears) {
  std::vector<FindingId> findings;
  const auto slot = slots_.find(thread);
  if (slot == slots_.end()) return findings;
  for (const auto& [failed_with, finding] : slot->second) {
    if (failed_with == status) findings.push_back(finding);
  }
  if (clears) slots_.erase(slot);
  return findings;
}

}  // namespace cuaudit::rules
