// The probes of --deep, which wait for the GPU: what a kernel changed, and a pattern in new memory.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/operation.h"
#include "core/probe/driver/driver.h"

namespace cuaudit::probe {

// Makes every later write to a new buffer show as a change, even one of zeros.
void poison(Range buffer, CUstream stream, bool wait);

// The stream's status once it is idle. Empty after some seconds, since its kernel may be waiting for the host.
std::optional<Status> wait_until_idle(CUstream stream);

class Snapshot {
 public:
  // Empty if the stream does not become idle or a buffer cannot be read.
  static std::optional<Snapshot> take(std::span<const Range> buffers, CUstream stream);

  // The stream must be idle.
  [[nodiscard]] std::optional<std::vector<BufferChange>> effects(CUstream stream) const;

 private:
  // A small buffer is kept whole, and a large one as a hash of each chunk.
  struct Image {
    Range buffer;
    std::vector<std::byte> data;
  };

  static std::optional<Image> image_of(Range buffer, CUstream stream);

  std::vector<Image> images_;
};

}  // namespace cuaudit::probe
