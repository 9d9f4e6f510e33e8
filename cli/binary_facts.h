// What a binary says about its use of CUDA: how it links the runtime, and which GPUs it has code for.
#pragma once

#include <set>
#include <string>
#include "core/platform/elf_file.h"

namespace cuaudit::cli {

// Architectures are numbered as in sm_90.
struct DeviceCode {
  std::set<int> machine_code;
  std::set<int> ptx;

  [[nodiscard]] bool empty() const { return machine_code.empty() && ptx.empty(); }
  // Machine code runs on later GPUs of its own major version; PTX on any later GPU.
  [[nodiscard]] bool runs_on(int architecture) const;
};

struct BinaryFacts {
  std::string shared_runtime;  // "libcudart.so.13"
  bool static_runtime = false;
  bool links_driver = false;
  bool offloads = false;  // it registers GPU code with a runtime for OpenACC or OpenMP
  bool dynamic = false;   // otherwise the loader never runs, and nothing can be preloaded
  bool has_symbols = false;
  bool has_lines = false;
  DeviceCode code;
};

BinaryFacts read_binary_facts(const platform::ElfFile& file);

// Reads a .nv_fatbin section up to its first damaged header.
DeviceCode parse_fatbins(platform::ByteSpan section);

}  // namespace cuaudit::cli
