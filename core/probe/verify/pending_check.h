// The verification of one or more copies, once all its work is queued.
#pragma once

#include "core/model/event.h"
#include "core/model/function_ref.h"
#include "core/probe/digest/digest.h"
#include "core/probe/driver/driver.h"

namespace cuaudit::probe {

using Complete = FunctionRef<void(const Completion&)>;

class PendingCheck {
 public:
  PendingCheck() = default;
  PendingCheck(const PendingCheck&) = delete;
  PendingCheck& operator=(const PendingCheck&) = delete;
  virtual ~PendingCheck() = default;

  [[nodiscard]] virtual bool ready() const = 0;

  // How many places of the stream's queue it takes.
  [[nodiscard]] virtual unsigned operations() const = 0;

  // Whether it is of a copy between contexts that has an end in that buffer, or in any. The other context does not wait
  // for its reads.
  [[nodiscard]] virtual bool reads_as_peer(std::optional<Address> /*buffer*/) const { return false; }

  // Makes no driver call. Copies that are not ready are given up as unfinished.
  virtual void finish(Complete complete) = 0;
};

// Fills in the digests. If they differ and the source is pinned memory that was hashed at the call, it is hashed again.
void compare_ends(Completion& result, const Parts& source, const Parts& after, const Endpoint& from,
                  const Shape& shape);

}  // namespace cuaudit::probe
