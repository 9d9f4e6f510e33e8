#include "core/platform/heap_origins.h"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "core/platform/images.h"

namespace cuaudit::platform::heap {
namespace {

constexpr std::uint64_t origin_mixer = 0x9E3779B97F4A7C15U;
// The driver makes thousands of smaller blocks, which would push the program's out of the table.
constexpr Bytes noted_from_any_caller = 16384;
// Unwinding takes a few microseconds, which is less than it takes to fill a block of this size.
constexpr Bytes always_unwound = Bytes{1} << 20U;
constexpr unsigned unwound_of_each_power_of_two = 128;

using ShortStack = std::array<Address, 8>;

// `origin` is the caller, or the hash of a stack. `check` mixes it with the block, so a torn entry matches none.
struct OriginEntry {
  std::atomic<Address> block{};
  std::atomic<std::uint64_t> origin{0}, check{0};
};

constinit std::array<OriginEntry, 4096> entries{};
constinit std::array<std::array<std::atomic<Address>, ShortStack().size()>, 1024> stacks{};
constinit std::array<std::atomic<unsigned>, 65> unwound{};
constexpr std::uint64_t stack_bit = std::uint64_t{1} << 63U;

// Only their frames are unwound: other code may have no tables, or wrong ones.
constinit Range program, cxx_library;
constinit bool may_unwind = false;

OriginEntry& entry_of(Address block) { return entries[(raw(block) * origin_mixer >> 32U) % entries.size()]; }
std::uint64_t check_of(Range block, std::uint64_t origin) {
  return (raw(block.begin) * origin_mixer + block.size) * origin_mixer ^ origin;
}
bool is_plain_code(Address address) { return program.contains(address) || cxx_library.contains(address); }

std::uint64_t hash_of(const ShortStack& stack) {
  std::uint64_t hash = 0;
  for (const Address address : stack) hash = std::rotl((hash ^ raw(address)) * origin_mixer, 29);
  return hash | stack_bit;
}

std::uint64_t keep_stack(Address caller) {
  struct Walk {
    ShortStack stack;
    std::size_t depth = 0;
  } walk{{caller}};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& [stack, depth] = *static_cast<Walk*>(data);
        const Address address{_Unwind_GetIP(frame)};
        if (depth == 0 && address != stack[0]) return _URC_NO_REASON;
        stack[depth++] = address;
        return depth < stack.size() && is_plain_code(address) ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  const std::uint64_t hash = hash_of(walk.stack);
  for (std::size_t i = 0; i < walk.stack.size(); i++)
    stacks[hash % stacks.size()][i].store(walk.stack[i], std::memory_order_relaxed);
  return hash;
}

bool takes_stack(Bytes size) {
  std::atomic<unsigned>& count = unwound[static_cast<std::size_t>(std::bit_width(size))];
  return size >= always_unwound ||
         (count.load(std::memory_order_relaxed) < unwound_of_each_power_of_two && ++count != 0);
}

}  // namespace

void start_noting_origins() {
  program = loaded_images().front().extent();
  if (const auto image = image_at(address_of(dlsym(RTLD_DEFAULT, "_Znwm")))) cxx_library = image->extent();
  may_unwind = finds_images_without_a_lock();
}

void* note_origin(void* block, Bytes size, Address caller) noexcept {
  OriginEntry& entry = entry_of(address_of(block));
  const bool is_plain = is_plain_code(caller);
  if (!is_plain && size < noted_from_any_caller) {
    if (entry.block.load(std::memory_order_relaxed) == address_of(block))
      entry.check.store(0, std::memory_order_relaxed);
    return block;
  }
  const std::uint64_t origin = is_plain && may_unwind && takes_stack(size) ? keep_stack(caller) : raw(caller);
  entry.block.store(address_of(block), std::memory_order_relaxed);
  entry.origin.store(origin, std::memory_order_relaxed);
  entry.check.store(check_of({address_of(block), size}, origin), std::memory_order_relaxed);
  return block;
}

std::vector<Address> origin_of(Range block) {
  const OriginEntry& entry = entry_of(block.begin);
  const std::uint64_t origin = entry.origin;
  if (entry.check != check_of(block, origin)) return {};
  if ((origin & stack_bit) == 0) {
    const bool is_operator_new = cxx_library != program && cxx_library.contains(Address{origin});
    return is_operator_new ? std::vector<Address>() : std::vector{Address{origin}};
  }
  ShortStack stack{};
  std::ranges::copy(stacks[origin % stacks.size()], stack.begin());
  if (hash_of(stack) != origin) return {};
  return {stack.begin(), std::ranges::find(stack, Address{})};
}

}  // namespace cuaudit::platform::heap
