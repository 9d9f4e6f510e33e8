// One digest of one end of a copy, taken at once or in stream order.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "core/model/operation.h"
#include "core/probe/verify/probe_stream.h"

namespace cuaudit::probe {

enum class Method : std::uint8_t {
  now,        // host memory, at once, by this thread and the pool. The others read in stream order.
  kernel,     // the fastest, but it needs a free multiprocessor
  in_owner,   // the kernel, in the other context whose memory it is
  read_back,  // through the copy engine into pinned memory, which is hashed on the host
  host_step,  // by the gate thread while the stream is held: pinned memory in place, and the rest read back in pieces
};

inline constexpr Bytes small_read_back = 65536;

class DigestTask {
 public:
  DigestTask() = default;
  DigestTask(const DigestTask&) = delete;
  DigestTask& operator=(const DigestTask&) = delete;
  virtual ~DigestTask() = default;

  // The memory is about to be the program's again. A task of Method::now ends, and a host step holds the stream.
  virtual void release_memory(ProbeStream& /*stream*/) {}

  // A small read-back gives no sign of its end. This either takes it as ended, since the stream is known to be idle,
  // or queues a sign. False if the driver refuses.
  virtual bool fence(ProbeStream& /*stream*/, bool /*stream_idle*/) { return true; }

  // Makes no driver call, so it is safe at exit.
  [[nodiscard]] virtual bool ready() const = 0;

  // Whether its gate was opened without it, so that `parts` means nothing.
  [[nodiscard]] virtual bool abandoned() const { return false; }

  virtual Parts parts() = 0;
};

using Task = std::shared_ptr<DigestTask>;

// These give null if a resource is lacking or the driver refuses. Method::now never fails.
Task start_digest(Method method, const Endpoint& end, const Shape& shape, ProbeStream& stream);

// kernel_digest.cpp
Task start_kernel(const Endpoint& end, const Shape& shape, ProbeStream& stream);

// The source's and the destination's, by one launch.
std::array<Task, 2> start_kernel_on_both(const Copy& copy, ProbeStream& stream);

// owner_tasks.cpp. The scratch of another context whose kernel can read the end, or null. See Scratch::current for
// `idle`.
std::shared_ptr<Scratch> scratch_of_owner(const Endpoint& end, const Shape& shape, const Scratch& current, bool idle);
Task start_in_owner(const Endpoint& end, const Shape& shape, ProbeStream& stream);

// read_back_tasks.cpp
Task start_read_back(const Endpoint& end, const Shape& shape, ProbeStream& stream);

// host_step_tasks.cpp
Task start_host_steps(const Endpoint& end, const Shape& shape, ProbeStream& stream);

}  // namespace cuaudit::probe
