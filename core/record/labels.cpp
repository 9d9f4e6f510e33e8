#include "core/record/labels.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/platform/per_thread.h"
#include "core/record/isolation.h"

namespace cuaudit::record {
namespace {

constexpr std::size_t depth_limit = 64;
constexpr std::size_t longest_name = 200;
constexpr char kokkos_domain = 0;  // only its address counts

struct Open {
  const void* domain;
  std::string name;
};

struct Ranges {
  std::vector<Open> open;
  std::size_t too_deep = 0;
};

using OwnRanges = platform::PerThread<Ranges>;

}  // namespace

void push_range(const void* domain, std::string_view name) noexcept {
  run_isolated([&] {
    if (OwnRanges::get() == nullptr) OwnRanges::set(new Ranges);  // NOLINT(bugprone-unhandled-exception-at-new)
    Ranges& own = *OwnRanges::get();
    if (own.open.size() == depth_limit) {
      own.too_deep++;
      return;
    }
    own.open.push_back({domain, std::string(name.substr(0, longest_name))});
    if (name.size() > longest_name) own.open.back().name += "...";
  });
}

void pop_range(const void* domain) noexcept {
  Ranges* ranges = OwnRanges::get();
  if (ranges == nullptr) return;
  if (ranges->too_deep != 0) {
    ranges->too_deep--;
    return;
  }
  std::vector<Open>& open = ranges->open;
  const auto last = std::find_if(open.rbegin(), open.rend(), [&](const Open& each) { return each.domain == domain; });
  if (last != open.rend()) open.erase(std::next(last).base());
}

void begin_kokkos_kernel(std::string_view name) noexcept { push_range(&kokkos_domain, name); }
void end_kokkos_kernel() noexcept { pop_range(&kokkos_domain); }

bool is_in_kokkos_kernel() noexcept {
  const Ranges* ranges = OwnRanges::get();
  return ranges != nullptr && !ranges->open.empty() && ranges->open.back().domain == &kokkos_domain;
}

Label current_label() noexcept {
  const Ranges* ranges = OwnRanges::get();
  if (ranges == nullptr || ranges->too_deep != 0) return {};
  if (is_in_kokkos_kernel() && !ranges->open.back().name.empty()) return {ranges->open.back().name};
  const Open* chosen = nullptr;
  for (const Open& each : ranges->open) {
    if (!each.name.empty() && (chosen == nullptr || chosen->domain != nullptr || each.domain == nullptr))
      chosen = &each;
  }
  return chosen != nullptr ? Label{chosen->name, true} : Label{};
}

}  // namespace cuaudit::record
