// Makes x86-64 functions jump elsewhere, while keeping a way to run them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/model/basics.h"

namespace cuaudit::platform {

// The length of the whole instructions that a jump would overwrite. None unless all are of the few kinds that open
// functions and that run the same at any address.
std::optional<std::size_t> movable_prefix(std::span<const std::uint8_t> code);

class Detours {
 public:
  // The functions must all lie in `code`.
  explicit Detours(Range code);
  Detours(const Detours&) = delete;
  Detours& operator=(const Detours&) = delete;
  ~Detours();

  // From now on `function` sets the thread-local `variable` to `value` and jumps to `target`. Returns the address at
  // which the original runs, or null if it was left as it is.
  void* add(Address function, const void* target, const void* variable, const void* value);

 private:
  void emit(std::initializer_list<std::uint8_t> bytes);
  template <class Value>
  void emit_value(Value value);
  void emit_jump(Address target);

  Range pages_;
  std::span<std::uint8_t> thunks_;
  std::size_t used_ = 0;
};

}  // namespace cuaudit::platform
