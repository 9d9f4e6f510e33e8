// Reads this thread's Python frames. It needs no GIL, since only the thread itself changes them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/site.h"

namespace cuaudit::platform {

// Looks for an interpreter until one is found. If its frames cannot be read, returns its version, once.
std::string find_python();

// A hash of the frames and of the instruction that each is at. It is 0 if there are none.
std::uint64_t python_stack_key();

// Innermost first: those outside the standard library and installed packages, or else any.
std::vector<Frame> python_frames();

// Whether this thread is inside PyTorch's `backward` or `grad`, whose kernels other threads are about to launch.
bool is_starting_backward_pass();

}  // namespace cuaudit::platform
