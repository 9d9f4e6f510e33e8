// Recognises NVIDIA's own libraries, and the modules that have the CUDA runtime linked into them.
#pragma once

#include <string_view>

#include "core/platform/elf_file.h"

namespace cuaudit::platform {

// "/usr/lib/libcublas.so.12" gives "cublas", and so does a wheel's copy, "libcublas-1a2b3c4d.so.12".
std::string_view library_name(std::string_view path);

// The runtime, the driver, CUPTI or cuaudit.
bool is_cuda_platform(std::string_view path);

// cuBLAS and the like. The name must match exactly: libcusolver_utils.so is a user's.
bool is_nvidia_library(std::string_view path);

// Holds for a stripped file too.
bool has_static_runtime(const ElfFile& file);

}  // namespace cuaudit::platform
