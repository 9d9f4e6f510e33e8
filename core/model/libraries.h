// The table of NVIDIA's libraries whose statuses are followed. A row covers all of a library's functions.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/model/status.h"

namespace cuaudit {

// Lists are separated by spaces.
struct Library {
  std::string_view name;
  std::string_view files;           // as platform::library_name gives them
  std::string_view prefixes;        // of its functions, whose next letter is a capital
  std::string_view without_status;  // parts of the names of those that return something else
  std::string_view success;
  std::string_view status_prefix;
  std::string_view statuses;              // "1=NOT_INITIALIZED"
  int injected_status = 0;                // unless --inject names another
  int first_notice = 0, last_notice = 0;  // these statuses are no failures either
  bool int_handles = false;               // and not pointers

  [[nodiscard]] bool has_file(std::string_view file) const;
  [[nodiscard]] bool is_failure(int code) const;
};

std::span<const Library> libraries();

// Goes by the name alone, which a user's function may have too. Null also for one that has no status.
const Library* library_of(std::string_view function);

// A routine of cuBLAS's legacy API leaves its status where only this function finds it.
inline constexpr std::string_view legacy_blas_reader = "cublasGetError";
bool is_legacy_blas(std::string_view function);

bool is_pytorch_kernel(std::string_view kernel);

// It stores a handle through its first argument.
bool makes_handle(std::string_view function);

// It starts CUDA to do so.
bool starts_cuda(std::string_view function);

// A query or clean-up, whose failure does no harm by itself.
bool is_benign(std::string_view function);

// As the user wrote it: without "_v2".
std::string_view written_name(std::string_view function);

// These take any function of the runtime, the driver or a library.
std::string status_name(std::string_view function, Status status);
std::string_view success_name(std::string_view function);

}  // namespace cuaudit
