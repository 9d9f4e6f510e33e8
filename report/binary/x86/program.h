// Machine code as the analyses see it. They need nothing else, so they run on an ELF file and on bare bytes alike.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "report/binary/x86/instruction.h"

namespace cuaudit::report {

// What a call reaches. All is empty for a call through a pointer.
struct Callee {
  std::string_view name;       // the symbol
  std::optional<Offset> body;  // if the code is in the same file
  bool versioned = false;      // imported with a version, as the system's and NVIDIA's libraries require

  [[nodiscard]] bool is_unknown() const { return name.empty() && !body; }
  [[nodiscard]] bool never_returns() const;
  [[nodiscard]] bool takes_nothing() const { return name == "__stack_chk_fail" || name == "abort"; }
};

struct StackSlot {
  Reg base = Reg::none;
  std::int64_t offset = 0;

  bool operator==(const StackSlot&) const = default;
};

class Program {
 public:
  Program() = default;
  virtual ~Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  virtual std::span<const std::uint8_t> code_at(Offset address) = 0;
  virtual std::optional<Extent> function_at(Offset address) = 0;
  virtual Callee callee_of(const Instruction& transfer) = 0;

  // Where the caller's frame begins (the CFA), when the instruction at this address is about to run.
  virtual std::optional<StackSlot> frame_at(Offset address) = 0;

  // Where the call at this address goes if it throws, if its own function has a catch for it.
  virtual std::optional<Offset> catch_for(Offset call) = 0;

  // True if the slot is known to be a variable by itself, so that only its own address can lead to it.
  virtual bool is_whole_variable(Offset address, StackSlot slot) = 0;

  Instruction instruction_at(Offset address) { return decode(code_at(address), address); }

  // The function around the address, in address order. Empty if its bounds are unknown.
  const std::vector<Instruction>& listing(Offset address);

  // The instruction of that listing which holds the address, or null.
  const Instruction* instruction_around(Offset address);

  // False for a jump within a function, or to and from its cold part.
  bool is_call_or_tail_call(const Instruction& instruction);

  // False where the compiler knew that the call does not return, and so put nothing after it.
  bool continues_after(const Instruction& call);

  // Where the same function may go next, stepping over calls. A jump through a table has none.
  std::vector<Offset> successors(const Instruction& instruction);

 private:
  std::map<Offset, std::vector<Instruction>> listings_;
};

}  // namespace cuaudit::report
