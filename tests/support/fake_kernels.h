// cuaudit's kernels as the fake driver runs them, each in one step.
#pragma once

#include <functional>
#include <string_view>

namespace cuaudit::test {

// Copies the argument, as a launch does.
std::function<void()> fake_kernel(std::string_view name, unsigned grid_x, unsigned grid_y, const void* argument);

}  // namespace cuaudit::test
