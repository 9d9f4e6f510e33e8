// Keeps a buffer from being freed between the choice of a scan and the queueing of it.
#pragma once

#include <mutex>
#include <set>
#include <vector>

#include "core/model/function_ref.h"
#include "core/model/summary.h"

namespace cuaudit::record {

// A free waits for the work that is queued, so a scan is safe from then on.
class FreeBlocker {
 public:
  // What `plan` gives, without the buffers that are being freed.
  std::vector<ScanRequest> take(FunctionRef<std::vector<ScanRequest>()> plan);
  void give_back(const std::vector<ScanRequest>& scans);

  // Waits for the buffer's scans to be queued.
  void begin_free(Address buffer);
  void end_free(Address buffer);

 private:
  std::mutex lock_;
  std::multiset<Address> blocked_, being_freed_;
};

}  // namespace cuaudit::record
