#include "report/binary/status/footprint.h"

#include "report/binary/api_names.h"

namespace cuaudit::report {
namespace {

constexpr int deepest_call = 8;
constexpr RegSet scratch{Reg::rax, Reg::rdi, Reg::rsi, Reg::rdx, Reg::rcx, Reg::r8, Reg::r9, Reg::r10, Reg::r11};
constexpr Footprint opaque{.writes = scratch};

bool spills_first_argument(const Instruction& instruction) {
  const Operand& slot = instruction.destination;
  return instruction.source.is(Reg::rdi) && slot.is_memory() && (slot.reg == Reg::rbp || slot.reg == Reg::rsp);
}

}  // namespace

Footprint Footprints::of(const Callee& callee, int depth) {
  if (!callee.body || depth == deepest_call || is_api(callee.name)) return opaque;
  const auto [known, fresh] = known_.try_emplace(*callee.body, opaque);
  if (!fresh || program_.listing(*callee.body).empty()) return known->second;
  Footprint total;
  for (const Instruction& instruction : program_.listing(*callee.body)) {
    const Footprint part = program_.is_call_or_tail_call(instruction)
                               ? of(program_.callee_of(instruction), depth + 1)
                               : Footprint{instruction.reads, instruction.writes};
    total.spills |= spills_first_argument(instruction);
    total.reads.add(part.reads);
    total.writes.add(part.writes);
    total.reads.keep(scratch);
    total.writes.keep(scratch);
    if (total.writes == scratch) break;
  }
  return known->second = total;
}

}  // namespace cuaudit::report
