// How the patches get into a module and out again. The Sanitizer API does it, and tests have a stand-in.
#pragma once

#include <optional>
#include <string>

#include "core/model/basics.h"

namespace cuaudit::probe {

// A launch that the driver is about to hand to the GPU.
struct StartingLaunch {
  Handle module{};
  const void* details = nullptr;  // the patcher's own
};

class Patcher {
 public:
  Patcher() = default;
  Patcher(const Patcher&) = delete;
  Patcher& operator=(const Patcher&) = delete;
  virtual ~Patcher() = default;

  // No kernel of the module may be running during either: it would fault. Nor may the driver be inside a launch on a
  // stream that the program created: the call would never return.
  virtual bool patch(Handle context, Handle module) = 0;
  virtual void unpatch(Handle module) = 0;
  // Turns the patches on for that launch alone. `control` is a TraceControl on the GPU.
  virtual bool attach(const StartingLaunch& launch, Address control) = 0;

  // Where the GPU has the function's code.
  virtual std::optional<Address> address_of(Handle module, const std::string& symbol) = 0;

  // False until the first callback. None comes if a profiler had attached first.
  [[nodiscard]] virtual bool is_called() const = 0;
};

}  // namespace cuaudit::probe
