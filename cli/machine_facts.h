// What this machine offers: the driver, its GPUs, and CUPTI.
#pragma once

#include <string>
#include <vector>

#include "core/model/driver_features.h"

namespace cuaudit::cli {

struct Gpu {
  std::string name;
  int architecture = 0;          // 90 for sm_90
  std::string round_trip_fault;  // empty if bytes sent to it came back the same
  bool registers_host_memory = false;
};

struct DriverFacts {
  std::string version;  // "13.0"; empty if there is no driver
  std::string fault;    // why there is no driver, or no GPU
  int major_version = 0;
  std::vector<const DriverFeature*> missing;
  std::vector<Gpu> gpus;
};

DriverFacts examine_driver();

// The file of the CUPTI that the library would load; empty if there is none.
std::string find_cupti(const std::string& option);
std::string find_sanitizer_api(const std::string& option);

}  // namespace cuaudit::cli
