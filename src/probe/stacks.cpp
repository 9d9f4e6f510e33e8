#include "probe/stacks.h"

#include <link.h>
#include <spdlog/fmt/fmt.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>
#include <span>

namespace cuaudit::probe {
namespace {

constexpr std::size_t frame_limit = 32;
constexpr std::size_t entry_limit = 8192;
constexpr std::size_t bucket_limit = 64;

std::uint64_t key_of(ReturnSlot anchor, std::uint32_t api) {
  return (raw(address_of(anchor)) * 0x9E3779B97F4A7C15U) ^ raw(*anchor) ^ (std::uint64_t{api} << 48U);
}

std::string build_id_in(const dl_phdr_info& module) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const Range notes{Address{module.dlpi_addr + segment.p_vaddr}, segment.p_memsz};
    for (Address at = notes.begin; notes.covers({at, sizeof(Elf64_Nhdr)});) {
      const auto& note = *as_pointer<const Elf64_Nhdr*>(at);
      const Range value{at + sizeof note + padded(note.n_namesz), note.n_descsz};
      if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" && notes.covers(value)) {
        return fmt::format("{:02x}",
                           fmt::join(std::span(as_pointer<const std::uint8_t*>(value.begin), value.size), ""));
      }
      at = value.begin + padded(value.size);
    }
  }
  return {};
}

}  // namespace

Unwound unwind(ReturnSlot anchor) {
  struct Walk {
    ReturnSlot anchor;
    Unwound stack;
  } walk{anchor, {{anchor}, {*anchor}}};
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& [start, stack] = *static_cast<Walk*>(data);
        const ReturnSlot slot = as_pointer<ReturnSlot>(Address{_Unwind_GetCFA(frame)}) - 1;
        const Address address{_Unwind_GetIP(frame)};
        if (slot <= start) return _URC_NO_REASON;
        // A signal's frame keeps its return address elsewhere.
        if (address == Address{} || *slot != address) return _URC_END_OF_STACK;
        stack.slots.push_back(slot);
        stack.addresses.push_back(address);
        return stack.slots.size() < frame_limit ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return std::move(walk.stack);
}

SiteId StackCache::find(ReturnSlot anchor, std::uint32_t api) const {
  const auto bucket = entries_.find(key_of(anchor, api));
  if (bucket == entries_.end()) return SiteId::none;
  for (const auto& [stack, site] : bucket->second) {
    if (stack.slots.front() == anchor &&
        std::equal(stack.slots.begin(), stack.slots.end(), stack.addresses.begin(),
                   [](ReturnSlot slot, Address address) { return *slot == address; })) {
      return site;
    }
  }
  return SiteId::none;
}

void StackCache::add(ReturnSlot anchor, std::uint32_t api, Unwound stack, SiteId site) {
  if (++size_ > entry_limit) *this = {};
  auto& bucket = entries_[key_of(anchor, api)];
  if (bucket.size() == bucket_limit) bucket.erase(bucket.begin());
  bucket.push_back({std::move(stack), site});
}

std::optional<LoadedModule> module_at(Address address) {
  struct Search {
    Address address;
    std::optional<LoadedModule> found;
  } search{address};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<Search*>(data);
        for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          const Range range{Address{module->dlpi_addr + segment.p_vaddr}, segment.p_memsz};
          if (segment.p_type != PT_LOAD || !range.contains(wanted)) continue;
          found = LoadedModule{{module->dlpi_name, build_id_in(*module)}, module->dlpi_addr, range};
          return 1;
        }
        return 0;
      },
      &search);
  if (search.found && !search.found->module.path.starts_with('/')) {
    std::string& path = search.found->module.path;
    std::error_code ignored;
    path = path.empty() ? std::filesystem::read_symlink("/proc/self/exe", ignored)
                        : std::filesystem::absolute(path, ignored);
  }
  return search.found;
}

}  // namespace cuaudit::probe
