// The Kokkos kernels and NVTX ranges that each thread is inside.
#pragma once

#include <string_view>

namespace cuaudit::record {

// As a SiteLabel, but with borrowed text.
struct Label {
  std::string_view text;
  bool is_range = false;
};

// Ranges nest within their domain. The default domain is null.
void push_range(const void* domain, std::string_view name) noexcept;
void pop_range(const void* domain) noexcept;

void begin_kokkos_kernel(std::string_view name) noexcept;
void end_kokkos_kernel() noexcept;
bool is_in_kokkos_kernel() noexcept;

// For a launch: its Kokkos label, or else the innermost range, where the default domain comes before those that
// libraries make. It lasts until the thread's next push or pop.
Label current_label() noexcept;

}  // namespace cuaudit::record
