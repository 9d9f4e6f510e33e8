// CUDA's status codes, which the runtime and the driver number alike.
#pragma once

#include <string>

namespace cuaudit {

enum class Status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  unloading = 4,
  invalid_configuration = 9,
  invalid_pitch = 12,
  invalid_symbol = 13,
  invalid_direction = 21,
  stub_library = 34,
  insufficient_driver = 35,
  devices_unavailable = 46,
  invalid_device_function = 98,
  no_device = 100,
  invalid_device = 101,
  no_kernel_image = 209,
  unsupported_ptx = 222,
  invalid_handle = 400,
  not_ready = 600,
  out_of_resources = 701,
  peer_already_enabled = 704,
  cooperative_too_large = 720,
  system_not_ready = 802,
  driver_mismatch = 803,
  compat_unsupported = 804,
  unknown = 999,
};

// "cudaErrorInvalidValue", or "error 123" for a code that has no name here.
std::string status_name(Status status);

// A kernel's fault, after which every call in the context fails.
bool is_sticky(Status status);

// An answer rather than a failure: not ready, peer access already on, unloading at exit.
constexpr bool is_expected(Status status) {
  return status == Status::not_ready || status == Status::peer_already_enabled || status == Status::unloading;
}

// Runtimes before 10.1 number their errors differently. Gives today's code.
Status status_from_old_runtime(int code);

}  // namespace cuaudit
