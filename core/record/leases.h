// Keeps a buffer from being freed between the choice of a reading and the queueing of it.
#pragma once

#include <mutex>
#include <set>
#include <vector>

#include "core/model/function_ref.h"
#include "core/model/summary.h"

namespace cuaudit::record {

// A free waits for the work that is queued, so a reading is safe from then on.
class Leases {
 public:
  // What `plan` gives, without the buffers that are being freed.
  std::vector<Watch> take(FunctionRef<std::vector<Watch>()> plan);
  void give_back(const std::vector<Watch>& watches);

  // Waits for the buffer's leases.
  void begin_free(Address buffer);
  void end_free(Address buffer);

 private:
  std::mutex lock_;
  std::multiset<Address> leased_, being_freed_;
};

}  // namespace cuaudit::record
