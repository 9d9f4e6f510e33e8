// One digest of one end of a copy, taken at once or in stream order.
#pragma once

#include <memory>
#include <optional>

#include "model/operation.h"
#include "probe/digest.h"
#include "probe/scratch.h"

namespace cuaudit::probe {

enum class Method : std::uint8_t {
  now,            // host memory, by this thread and the pool
  kernel,         // our kernel; fastest, but it needs a free multiprocessor
  read_back,      // through the copy engine into pinned memory, which is hashed on the host
  host_function,  // pinned memory, by a function queued in the stream
};

// Read-backs up to this size are hashed when they are collected. Larger ones need host functions.
inline constexpr Bytes small_read_back = 65536;

class Reading {
 public:
  // Null if a resource is lacking or the driver refuses. Memory that is read `now` must stay as it is until `parts`.
  static std::shared_ptr<Reading> start(Method method, const End& end, const Shape& shape,
                                        const std::shared_ptr<Scratch>& scratch, CUstream stream);

  Reading() = default;
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  virtual ~Reading() = default;

  // A small read-back gives no sign of its end. This either takes it as ended, since the stream is known to be idle,
  // or queues a sign. False if the driver refuses.
  virtual bool seal(bool /*stream_idle*/) { return true; }

  // Makes no driver call, so it is safe at exit.
  [[nodiscard]] virtual bool ready() const = 0;
  virtual Parts parts() = 0;
};

}  // namespace cuaudit::probe
