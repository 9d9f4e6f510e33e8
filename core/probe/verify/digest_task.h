// One digest of one end of a copy, taken at once or in stream order.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/model/operation.h"
#include "core/probe/digest/digest.h"
#include "core/probe/verify/scratch.h"

namespace cuaudit::probe {

enum class Method : std::uint8_t {
  now,            // host memory, by this thread and the pool
  shared,         // contiguous pinned memory: as by `now`, but this thread passes shares of it to the kernel
  background,     // contiguous pinned memory, by the pool alone, while the stream is held and the program goes on
  kernel,         // our kernel; fastest, but it needs a free multiprocessor
  read_back,      // through the copy engine into pinned memory, which is hashed on the host
  staged,         // the same in pieces, each hashed by a function queued in the stream
  host_function,  // pinned memory, by a function queued in the stream
  relay,          // pinned memory, as by `read_back` but by way of the device: a copy within the host may block
  afterwards,     // pinned memory, once the copy is seen to have ended; by then the program may have changed it
};

// These start to read at once. The others read in stream order.
constexpr bool is_immediate(Method method) { return method <= Method::background; }

inline constexpr Bytes small_read_back = 65536;
// Read-backs up to this size can be hashed when they are collected. Larger ones need host functions.
inline constexpr Bytes whole_read_back = Bytes{2} << 20U;

class DigestTask {
 public:
  // Null if a resource is lacking or the driver refuses. An immediate method never fails.
  static std::shared_ptr<DigestTask> start(Method method, const Endpoint& end, const Shape& shape,
                                           const std::shared_ptr<Scratch>& scratch, CUstream stream);

  // By the kernel. Its parts are the sums of those chunks alone.
  static std::shared_ptr<DigestTask> start_chunks(Chunks chunks, const Endpoint& end, const Shape& shape,
                                                  const std::shared_ptr<Scratch>& scratch, CUstream stream);

  // A read-back into a block that first holds the opposite of `unlike`. If it comes to hold `unlike`, it has ended.
  static std::shared_ptr<DigestTask> start_polled_readback(std::span<const std::byte> unlike, const Endpoint& end,
                                                           const std::shared_ptr<Scratch>& scratch, CUstream stream);

  DigestTask() = default;
  DigestTask(const DigestTask&) = delete;
  DigestTask& operator=(const DigestTask&) = delete;
  virtual ~DigestTask() = default;

  // The memory is about to be the program's again. An immediate task ends now, or holds the stream until it has.
  virtual void release_memory() {}

  // A small read-back gives no sign of its end. This either takes it as ended, since the stream is known to be idle,
  // or queues a sign. False if the driver refuses.
  virtual bool fence(bool /*stream_idle*/) { return true; }

  // Whether a read-back of up to a chunk holds these bytes at this moment.
  [[nodiscard]] virtual bool holds(std::span<const std::byte> /*bytes*/) const { return false; }

  // Makes no driver call, so it is safe at exit.
  [[nodiscard]] virtual bool ready() const = 0;
  virtual Parts parts() = 0;
  // Whether `parts` shows the memory as the copy left it.
  [[nodiscard]] virtual bool timely() const { return true; }
};

}  // namespace cuaudit::probe
