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
  [[nodiscard]] std::uint64_t launches_of(KernelId kernel) const {
    return kernel == KernelId::none ? 0 : entries_[raw(kernel) - 1].launches;
  }
  [[nodiscard]] KernelName name_of(KernelId kernel) const;

  // A kernel of the user's is counted as unchecked for as long as none of its launches has been traced.
  void note_untraced(KernelId kernel, std::string_view why);
  // Returns whether this is its first trace.
  bool note_traced(KernelId kernel);

 private:
  struct Entry {
    KernelName name;
    std::uint64_t launches = 0;
    bool traced = false;
    std::string_view why_untraced;
  };

  RecordSink& sink_;
  std::unordered_map<const char*, KernelId> ids_;  // names are interned
  DirectMapped<KernelId, 512> recent_ids_;
  std::vector<Entry> entries_;
};

}  // namespace cuaudit::state
