// Whose code a frame is, judged by the names of its module, file and function.
#pragma once

#include <string>
#include <string_view>

#include "core/model/site.h"

namespace cuaudit::report {

enum class CodeOwner : std::uint8_t {
  user,
  runtime,  // CUDA's runtime and driver, CUPTI and cuaudit
  library,  // cuBLAS and the like
  wrapper,  // the overloads and templates of cuda_runtime.h
  glue,     // what nvcc generates, launch stubs included
  toolkit,  // Thrust, CUB, libcu++ and CUDA's other headers
  system,   // the C and C++ libraries
};

// CodeOwner::user means that the module's functions must be judged one by one.
CodeOwner owner_of_module(std::string_view path);

CodeOwner owner_of_function(const Frame& frame);

// Whether the frame belongs to a portability layer or an offload runtime. Such code calls CUDA for the user, and unlike
// NVIDIA's libraries it may get that wrong for the user.
bool is_layer(const Frame& frame);

// A C function that is named like those of NVIDIA's libraries. The name alone does not show that it is one.
bool may_be_library_entry(const Frame& frame);

// The kernel that a launch stub of nvcc or clang starts, demangled. Empty for any other function.
std::string kernel_of_stub(std::string_view function);

}  // namespace cuaudit::report
