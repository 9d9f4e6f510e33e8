// The kernels that a process has launched, and how often.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/model/direct_mapped.h"
#include "core/model/operation.h"
#include "core/model/process_record.h"

namespace cuaudit::state {

struct KernelName {
  std::string_view demangled;
  std::string_view symbol;
};

class Kernels {
 public:
  explicit Kernels(RecordSink& sink) : sink_(sink) {}

  // None for a kernel with no name.
  KernelId identify(const Launch& launch);
  // Returns the number of the last of them among the kernel's, from 1; 0 for none.
  std::uint64_t count_launches(KernelId kernel, std::uint64_t count);
  [[nodiscard]] KernelName name_of(KernelId kernel) const;

 private:
  struct Entry {
    KernelName name;
    std::uint64_t launches = 0;
  };

  RecordSink& sink_;
  std::unordered_map<const char*, KernelId> ids_;  // names are interned
  DirectMapped<KernelId, 512> recent_ids_;
  std::vector<Entry> entries_;
};

}  // namespace cuaudit::state
