// What the search of a trace asks about the kernel's machine code.
#pragma once

#include <cstdint>

namespace cuaudit::trace {

// An instruction is named as in a record.
class Code {
 public:
  Code() = default;
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  virtual ~Code() = default;

  // Whether the function that holds this instruction has a memory fence, for which there is no record.
  [[nodiscard]] virtual bool is_near_fence(std::uint32_t instruction) const = 0;
  // Whether a load or store of global memory is volatile, or is that of an atomic object.
  [[nodiscard]] virtual bool is_strong(std::uint32_t instruction) const = 0;
  // Whether an atomic is atomicExch, which is often used as a store.
  [[nodiscard]] virtual bool is_exchange(std::uint32_t /*instruction*/) const { return false; }
  // Whether every thread that runs `first` goes on to run `second`, whatever it has read.
  [[nodiscard]] virtual bool always_follows(std::uint32_t first, std::uint32_t second) const = 0;
};

}  // namespace cuaudit::trace
