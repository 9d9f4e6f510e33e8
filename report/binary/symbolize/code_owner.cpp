#include "report/binary/symbolize/code_owner.h"

#include <algorithm>
#include <initializer_list>

#include "core/model/function_name.h"
#include "core/model/text.h"
#include "core/platform/cuda_modules.h"
#include "report/binary/api_names.h"

namespace cuaudit::report {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr auto npos = std::string_view::npos;
constexpr std::string_view stub_prefix = "__device_stub_";

bool starts_with_any(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.starts_with(word); });
}

bool ends_with_any(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.ends_with(word); });
}

bool contains_any(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != npos; });
}

std::string_view after_last(std::string_view text, char separator) { return text.substr(text.rfind(separator) + 1); }

CodeOwner owner_of_file(std::string_view file) {
  if (ends_with_any(file, {".stub.c", "/link.stub"})) return CodeOwner::glue;
  // A project may well live in a folder named cub or thrust, and those libraries are only headers.
  if (ends_with_any(file, {".cu", ".cpp", ".cc", ".cxx", ".c"})) return CodeOwner::user;
  if (ends_with_any(file, {"/cuda_runtime.h", "/cuda_runtime_api.h", "/channel_descriptor.h"}))
    return CodeOwner::wrapper;
  if (contains_any(file, {"/include/crt/"})) return CodeOwner::glue;
  if (ends_with_any(file, {"_functions.hpp", "_intrinsics.hpp", "/cuda_fp16.hpp", "/cuda_bf16.hpp"}) &&
      starts_with_any(after_last(file, '/'), {"device_", "sm_", "cuda_", "vector_"}))
    return CodeOwner::toolkit;
  if (contains_any(file, {"/thrust/", "/cub/", "/cuda/std/", "/cuda/__", "/include/cccl/", "/x86_64-linux/include/"})) {
    return CodeOwner::toolkit;
  }
  const bool system = starts_with_any(file, {"/usr/include/", "/usr/lib/"}) || contains_any(file, {"/include/c++/"});
  return system ? CodeOwner::system : CodeOwner::user;
}

// For code without line information. A C function has no parameter list in its name.
CodeOwner owner_of_symbol(std::string_view function) {
  const std::string name = qualified_name(function);
  const bool is_c = name == function;
  if (starts_with_any(name, {"libcudart_static_", "cudart::", "__cudart"})) return CodeOwner::runtime;
  if (is_api(name)) return is_c ? CodeOwner::runtime : CodeOwner::wrapper;
  if (starts_with_any(name, {"cudaOccupancyMaxPotentialBlockSize", "cudaLaunchKernelEx"})) return CodeOwner::wrapper;
  // NVIDIA's static libraries name their inner functions libcublas_static_0123abcd.
  if (const auto end = name.find("_static_"); is_c && end != npos && platform::is_nvidia_library(name.substr(0, end)))
    return CodeOwner::library;

  if (starts_with_any(name, {"thrust::", "cub::", "cuda::std::", "cuda::__"})) return CodeOwner::toolkit;
  const bool system = starts_with_any(name, {"std::", "__gnu_cxx::", "__libc_"}) || name == "_start";
  return system ? CodeOwner::system : CodeOwner::user;
}

}  // namespace

CodeOwner owner_of_module(std::string_view path) {
  const std::string_view name = after_last(path, '/');
  if (platform::is_cuda_platform(path)) return CodeOwner::runtime;
  if (platform::is_nvidia_library(path)) return CodeOwner::library;
  const bool system = starts_with_any(name, {"libc.so", "libc-2.", "libpthread", "ld-linux", "libstdc++", "libc++",
                                             "libgcc_s", "libgomp", "libomp.", "libffi"});
  return system ? CodeOwner::system : CodeOwner::user;
}

CodeOwner owner_of_function(const Frame& frame) {
  if (contains_any(frame.function, {stub_prefix}) && contains_any(qualified_name(frame.function), {stub_prefix})) {
    return CodeOwner::glue;
  }
  if (starts_with_any(frame.function, {"__cudaLaunchKernel_helper", "__sti____cudaRegisterAll"}))
    return CodeOwner::glue;
  return frame.file.empty() ? owner_of_symbol(frame.function) : owner_of_file(frame.file);
}

bool is_layer(const Frame& frame) {
  const Words modules{"libkokkos", "libRAJA",    "libumpire",    "libomptarget",
                      "libnvomp",  "libacchost", "libaccdevice", "libacccuda"};
  const Words functions{"Kokkos::", "KokkosBlas::", "KokkosSparse::", "RAJA::", "camp::",     "umpire::",
                        "chai::",   "GOACC_",       "GOMP_",          "__tgt_", "__pgi_uacc_"};
  return starts_with_any(after_last(frame.module, '/'), modules) ||
         after_last(frame.file, '/').starts_with("Kokkos_") || contains_any(frame.file, {"include/RAJA/"}) ||
         starts_with_any(qualified_name(frame.function), functions);
}

bool may_be_library_entry(const Frame& frame) {
  return frame.file.empty() && frame.function.find('(') == npos &&
         starts_with_any(frame.function,
                         {"cublas", "cudnn", "cudss", "cufft", "cuFile", "curand", "cusolver", "cusparse", "custatevec",
                          "cutensor", "nccl", "npp", "nvjpeg", "nvrtc", "nvshmem"});
}

std::string kernel_of_stub(std::string_view function) {
  const std::string name = bare_name(function);
  if (!name.starts_with(stub_prefix)) return {};
  // nvcc appends the kernel's mangled name, and clang prefixes its bare one.
  const std::string mangled = name.substr(stub_prefix.size());
  if (std::string kernel = demangle(mangled); kernel != mangled) return kernel;
  const auto position = function.find(stub_prefix);
  return position == npos ? std::string() : std::string(function).erase(position, stub_prefix.size() + 1);
}

}  // namespace cuaudit::report
