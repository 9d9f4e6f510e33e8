#include "core/trace/cubin.h"

#include <algorithm>

#include <map>
#include "core/platform/elf_file.h"

namespace cuaudit::trace {
namespace {

using platform::ByteSpan;

// NVIDIA does not publish the encodings. These names are nvdisasm's.
// clang-format off
enum class Opcode : std::uint16_t {
  mov = 0x002, r2p = 0x004, cs2r = 0x005, sel = 0x007, fsel = 0x008, fmnmx = 0x009, prmt = 0x016, shf = 0x019,
  fmul = 0x020, fadd = 0x021, ffma = 0x023, dmul = 0x028, dadd = 0x029, dfma = 0x02b, hadd2 = 0x030, hfma2 = 0x031,
  hmul2 = 0x032, hfma2_mma = 0x035, viadd = 0x036, uldc = 0x0b9, mufu = 0x108, nop = 0x118, s2r = 0x119,
  call_abs = 0x143, call_rel = 0x144, bra = 0x147, brx = 0x149, jmp = 0x14a, jmx = 0x14c, exit = 0x14d, ret = 0x150,
  brxu = 0x158, jmxu = 0x159, bpt = 0x15c, ld = 0x180, ldg = 0x181, ldc = 0x182, lds = 0x184, st = 0x185, stg = 0x186,
  sts = 0x188, atom = 0x18a, atom_cas = 0x18b, cctl = 0x18f, membar = 0x192, atom_float = 0x1a2, atomg_float = 0x1a3,
  atomg = 0x1a8, atomg_cas = 0x1a9, ldcu = 0x1ac,
};
// clang-format on

struct Instruction {
  std::uint64_t low, high;

  // No field that is read this way lies in both halves.
  [[nodiscard]] unsigned bits(unsigned first, unsigned count) const {
    return static_cast<unsigned>((first < 64 ? low : high) >> (first % 64)) & ((1U << count) - 1);
  }
  // The next three bits only give the kinds of the operands.
  [[nodiscard]] Opcode opcode() const { return static_cast<Opcode>(bits(0, 9)); }
  [[nodiscard]] bool is(std::initializer_list<Opcode> opcodes) const {
    return std::ranges::count(opcodes, opcode()) > 0;
  }
  // The number of a predicate, plus 8 if it is negated.
  [[nodiscard]] unsigned guard() const { return bits(12, 4); }
};

constexpr std::size_t instruction_size = sizeof(Instruction);
constexpr unsigned unguarded = 7;

std::optional<Instruction> instruction_at(ByteSpan code, std::size_t offset) {
  return offset % instruction_size == 0 ? platform::read_at<Instruction>(code, offset) : std::nullopt;
}

template <class Test>
bool has_instruction(ByteSpan code, const Test& test) {
  for (std::size_t at = 0; const auto instruction = instruction_at(code, at); at += instruction_size) {
    if (test(*instruction)) return true;
  }
  return false;
}

bool is_fence(Instruction instruction) {
  // With -G, every kernel has a MEMBAR.SC.VC before each exit. An acquire has no MEMBAR, only a CCTL.IVALL.
  constexpr unsigned vc_scope = 5;
  constexpr unsigned invalidate_all = 4;
  return (instruction.opcode() == Opcode::membar && instruction.bits(76, 3) != vc_scope) ||
         (instruction.opcode() == Opcode::cctl && instruction.bits(87, 4) == invalidate_all);
}

// An instruction names the predicates that it writes in two fields. One that has no such field seems to write P0, so
// the common ones are listed.
bool may_write(Instruction instruction, unsigned predicate) {
  using enum Opcode;
  if (instruction.is({r2p, call_abs, call_rel})) return true;
  if (instruction.is({mov,   cs2r,      sel,   fsel, fmnmx, prmt, shf, fmul, fadd, ffma, dmul, dadd, dfma, hadd2, hfma2,
                      hmul2, hfma2_mma, viadd, uldc, mufu,  nop,  s2r, ld,   ldc,  lds,  st,   stg,  sts,  ldcu}))
    return false;
  return instruction.bits(81, 3) == predicate || (instruction.opcode() != ldg && instruction.bits(84, 3) == predicate);
}

// From sm_90 on, the low 8 bits of a branch's distance are in a field of their own. A function's last branch is to
// itself, so it shows whether that field is in use.
bool has_split_distances(ByteSpan code) {
  for (std::size_t i = code.size() / instruction_size; i-- > 0;) {
    const auto instruction = instruction_at(code, i * instruction_size);
    if (instruction && instruction->opcode() == Opcode::bra) return instruction->bits(16, 8) != 0;
  }
  return false;
}

// In bytes from the next instruction. That of a backward branch comes out longer than any function.
std::uint64_t distance_of(Instruction branch, bool is_split) {
  const std::uint64_t words = std::uint64_t{branch.bits(64, 18)} << 30U | branch.bits(34, 30);
  return 4 * (is_split ? words << 8U | branch.bits(16, 8) : words);
}

}  // namespace

std::vector<CubinFunction> functions_of(ByteSpan cubin) {
  constexpr std::string_view prefix = ".text.";
  const auto header = platform::read_at<Elf64_Ehdr>(cubin, 0);
  if (!header || header->e_machine != cuda_machine || header->e_ident[EI_CLASS] != ELFCLASS64) return {};
  std::vector<CubinFunction> functions;
  for (const platform::Section& section : platform::sections_in(cubin)) {
    if (section.name.starts_with(prefix)) functions.push_back({section.name.substr(prefix.size()), section.bytes});
  }
  return functions;
}

std::set<std::string_view> callees_of(ByteSpan cubin, std::string_view symbol) {
  const std::vector<platform::Section> sections = platform::sections_in(cubin);
  const auto symbols = std::ranges::find(sections, ".symtab", &platform::Section::name);
  if (symbols == sections.end() || symbols->header.sh_link >= sections.size()) return {};
  std::multimap<std::string_view, std::string_view> calls;
  for (const platform::Section& section : sections) {
    if (!section.name.starts_with(".rela.text.") && !section.name.starts_with(".rel.text.")) continue;
    const std::string_view caller = section.name.substr(section.name.find(".text.") + std::size(".text.") - 1);
    for (const auto& [offset, target, addend] : platform::relocations_in(section, sections)) {
      if (target && platform::defines_function(*target))
        calls.emplace(caller, sections[symbols->header.sh_link].string_at(target->st_name));
    }
  }
  std::set<std::string_view> callees;
  for (std::vector<std::string_view> callers{symbol}; !callers.empty();) {
    const auto [first, last] = calls.equal_range(callers.back());
    callers.pop_back();
    for (auto call = first; call != last; ++call) {
      if (call->second != symbol && callees.insert(call->second).second) callers.push_back(call->second);
    }
  }
  return callees;
}

bool has_fence(ByteSpan code) { return has_instruction(code, is_fence); }

bool calls_out(ByteSpan code) {
  return has_instruction(code, [](Instruction each) { return each.opcode() == Opcode::call_abs; });
}

bool is_device_function(ByteSpan code) {
  return !has_instruction(code, [](Instruction each) { return each.opcode() == Opcode::exit; });
}

bool may_wait(ByteSpan code, int architecture) {
  using enum Opcode;
  for (std::size_t at = 0; const auto instruction = instruction_at(code, at); at += instruction_size) {
    if (is_fence(*instruction) ||
        instruction->is({call_abs, atom, atom_cas, atom_float, atomg, atomg_cas, atomg_float}) ||
        (instruction->is({ld, ldg}) && is_strong_access(code, at, architecture)))
      return true;
  }
  return false;
}

bool is_strong_access(ByteSpan code, std::size_t offset, int architecture) {
  using enum Opcode;
  const auto instruction = instruction_at(code, offset);
  if (!instruction || !instruction->is({ld, ldg, st, stg})) return false;
  // Before sm_80 the scope has its own field, and this one is CONSTANT, weak, STRONG or MMIO.
  if (architecture < 80) return instruction->bits(79, 2) >= 2;
  constexpr unsigned strong_sm = 5, strong_gpu = 7, strong_sys = 10, mmio_sys = 12;
  const unsigned order = instruction->bits(77, 4);
  return order == strong_sm || order == strong_gpu || order == strong_sys || order == mmio_sys;
}

bool is_exchange(ByteSpan code, std::size_t offset) {
  constexpr unsigned exchange = 8;
  const auto instruction = instruction_at(code, offset);
  return instruction && instruction->is({Opcode::atom, Opcode::atomg}) && instruction->bits(87, 4) == exchange;
}

bool runs_straight(ByteSpan code, std::size_t from, std::size_t to) {
  using enum Opcode;
  const auto first = instruction_at(code, from);
  const auto last = instruction_at(code, to);
  if (!first || !last || from >= to) return false;
  const bool is_guarded = last->guard() != unguarded;
  if (is_guarded && last->guard() != first->guard()) return false;
  const bool is_split = has_split_distances(code);
  for (std::size_t at = from; const auto instruction = instruction_at(code.first(to), at); at += instruction_size) {
    if (instruction->is({brx, brxu, jmp, jmx, jmxu, exit, ret, bpt})) return false;
    if (instruction->opcode() == bra && distance_of(*instruction, is_split) >= to - at) return false;
    if (is_guarded && may_write(*instruction, last->guard() % 8)) return false;
  }
  return true;
}

}  // namespace cuaudit::trace
