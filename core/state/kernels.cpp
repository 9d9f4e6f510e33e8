#include "core/state/kernels.h"
#include <utility>

namespace cuaudit::state {

KernelId Kernels::identify(const Launch& launch) {
  if (launch.kernel.empty()) return KernelId::none;
  KernelId& recent = recent_ids_[raw(address_of(launch.kernel.data()))];
  if (recent != KernelId::none) return recent;
  const auto [entry, fresh] = ids_.try_emplace(launch.kernel.data(), static_cast<KernelId>(entries_.size() + 1));
  if (fresh) {
    entries_.push_back({{launch.kernel, launch.symbol}});
    sink_.add_kernel(launch.kernel);
  }
  return recent = entry->second;
}

std::uint64_t Kernels::count_launches(KernelId kernel, std::uint64_t count) {
  if (kernel == KernelId::none) return 0;
  const std::uint64_t launches = entries_[raw(kernel) - 1].launches += count;
  sink_.put(KernelLaunches{kernel, launches});
  return launches;
}

void Kernels::note_untraced(KernelId kernel, std::string_view why) {
  if (kernel == KernelId::none) return;
  Entry& entry = entries_[raw(kernel) - 1];
  if (entry.traced || !entry.why_untraced.empty()) return;
  entry.why_untraced = why;
  sink_.add(Unchecked{Omission::untraced_kernels, std::string(why)});
}

bool Kernels::note_traced(KernelId kernel) {
  if (kernel == KernelId::none) return false;
  Entry& entry = entries_[raw(kernel) - 1];
  if (std::exchange(entry.traced, true)) return false;
  if (!entry.why_untraced.empty()) sink_.withdraw({Omission::untraced_kernels, std::string(entry.why_untraced)});
  return true;
}

KernelName Kernels::name_of(KernelId kernel) const {
  return kernel == KernelId::none ? KernelName{} : entries_[raw(kernel) - 1].name;
}

}  // namespace cuaudit::state
