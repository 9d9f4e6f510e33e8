#include "core/state/kernels.h"

namespace cuaudit::state {

KernelId Kernels::identify(const Launch& launch) {
  if (launch.kernel.empty()) return KernelId::none;
  const auto [entry, fresh] = ids_.try_emplace(launch.kernel.data(), static_cast<KernelId>(entries_.size() + 1));
  if (fresh) {
    entries_.push_back({{launch.kernel, launch.symbol}});
    sink_.add_kernel(launch.kernel);
  }
  return entry->second;
}

std::uint64_t Kernels::count_launches(KernelId kernel, std::uint64_t count) {
  return kernel == KernelId::none ? 0 : entries_[raw(kernel) - 1].launches += count;
}

KernelName Kernels::name_of(KernelId kernel) const {
  return kernel == KernelId::none ? KernelName{} : entries_[raw(kernel) - 1].name;
}

}  // namespace cuaudit::state
