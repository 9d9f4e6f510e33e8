#include "core/platform/detour.h"

#include <sys/mman.h>

#include <cstring>

namespace cuaudit::platform {
namespace {

constexpr std::size_t jump_size = 5;
constexpr std::size_t longest_prefix = 16;
constexpr std::size_t thunk_size = 96;
constexpr std::size_t area_size = 65536;

std::size_t instruction_length(std::span<const std::uint8_t> code) {
  if (code.size() < 4) return 0;
  if (code[0] == 0xF3 && code[1] == 0x0F && code[2] == 0x1E && code[3] == 0xFA) return 4;  // endbr64
  const std::size_t rex = (code[0] & 0xF0U) == 0x40 ? 1 : 0;
  const std::uint8_t opcode = code[rex];
  const bool between_registers = code[rex + 1] >= 0xC0;
  if ((opcode & 0xF0U) == 0x50) return rex + 1;  // push, pop
  if (between_registers && (opcode == 0x89 || opcode == 0x8B || opcode == 0x31 || opcode == 0x63))
    return rex + 2;                                         // mov, xor, movsxd
  if (between_registers && opcode == 0x83) return rex + 3;  // sub and its kin
  if (between_registers && opcode == 0x81) return rex + 6;
  return 0;
}

// A five-byte jump reaches 2 GiB.
std::span<std::uint8_t> map_near(Range code) {
  constexpr std::uint64_t step = std::uint64_t{1} << 20U;
  constexpr std::uint64_t farthest = std::uint64_t{1} << 30U;
  for (std::uint64_t distance = step; distance < farthest; distance += step) {
    // Below the module first, since the heap grows into the space above a program.
    const Address wanted =
        distance < raw(code.begin) ? Address{raw(code.begin) - distance} : code.end() + (farthest - distance);
    void* area =
        mmap(as_pointer(wanted), area_size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED) break;
    if (raw(address_of(area)) - raw(code.begin) + farthest < 2 * farthest)
      return {static_cast<std::uint8_t*>(area), area_size};
    munmap(area, area_size);
  }
  return {};
}

}  // namespace

std::optional<std::size_t> movable_prefix(std::span<const std::uint8_t> code) {
  std::size_t length = 0;
  while (length < jump_size) {
    const std::size_t next = instruction_length(code.subspan(length));
    if (next == 0 || next > code.size() - length) return std::nullopt;
    length += next;
  }
  return length;
}

Detours::Detours(Range code) {
  const Address first{raw(code.begin) / page_size * page_size};
  pages_ = {first, (code.end() - first + longest_prefix + page_size - 1) / page_size * page_size};
  if (mprotect(as_pointer(first), pages_.size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0) thunks_ = map_near(pages_);
}

Detours::~Detours() {
  mprotect(as_pointer(pages_.begin), pages_.size, PROT_READ | PROT_EXEC);
  if (!thunks_.empty()) mprotect(thunks_.data(), thunks_.size(), PROT_READ | PROT_EXEC);
}

void Detours::emit(std::initializer_list<std::uint8_t> bytes) {
  for (const std::uint8_t byte : bytes) thunks_[used_++] = byte;
}

template <class Value>
void Detours::emit_value(Value value) {
  std::memcpy(&thunks_[used_], &value, sizeof value);
  used_ += sizeof value;
}

void Detours::emit_jump(Address target) {
  emit({0xFF, 0x25, 0, 0, 0, 0});  // jmp *0(%rip)
  emit_value(target);
}

void* Detours::add(Address function, const void* target, const void* variable, const void* value) {
  if (used_ + thunk_size > thunks_.size()) return nullptr;
  auto* code = as_pointer<std::uint8_t*>(function);
  const std::optional<std::size_t> moved = movable_prefix({code, longest_prefix});
  if (!moved) return nullptr;

  void* original = &thunks_[used_];
  for (const std::uint8_t byte : std::span(code, *moved)) emit({byte});
  emit_jump(function + *moved);

  const Address entry = address_of(&thunks_[used_]);
  emit({0x49, 0xBB});  // movabs $value, %r11
  emit_value(address_of(value));
  emit({0x64, 0x4C, 0x89, 0x1C, 0x25});  // mov %r11, %fs:offset
  emit_value(static_cast<std::uint32_t>(address_of(variable) - address_of(__builtin_thread_pointer())));
  emit_jump(address_of(target));

  // One store, so that no thread can fetch half a jump.
  std::uint64_t head = 0;
  std::memcpy(&head, code, sizeof head);
  const auto distance = static_cast<std::uint32_t>(entry - (function + jump_size));
  head = (head >> 40U << 40U) | std::uint64_t{distance} << 8U | 0xE9U;
  std::memcpy(code, &head, sizeof head);
  return original;
}

}  // namespace cuaudit::platform
