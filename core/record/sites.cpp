#include "core/record/sites.h"

#include <algorithm>
#include <utility>
#include "core/platform/elf_file.h"

namespace cuaudit::record {
namespace {

// Recursion can make stacks without end. Past this many, only their innermost frames tell them apart.
constexpr std::size_t whole_stack_limit = 16384;
constexpr std::size_t short_stack = 10;

}  // namespace

std::uint32_t Sites::index_of(const Module& module) {
  const auto known = std::find_if(modules_.begin(), modules_.end(), [&](const Module& each) {
    return each.path == module.path && each.build_id == module.build_id;
  });
  const auto index = static_cast<std::uint32_t>(known - modules_.begin());
  if (known != modules_.end()) return index;
  writer_.add(modules_.emplace_back(module));
  const auto file = platform::ElfFile::try_open(module.path);
  if (file && !file->section_named("__nv_managed_data__").name.empty()) managed_variables_ = true;
  return index;
}

SiteId Sites::number(std::string_view api, bool from_callback, std::vector<Address> addresses) {
  std::pair key{api, std::move(addresses)};
  {
    const std::lock_guard guard(lock_);
    const unsigned opened = platform::libraries_opened;
    if (std::exchange(libraries_opened_, opened) != opened) by_address_.clear();
    if (ids_.size() >= whole_stack_limit && !by_address_.contains(key))
      key.second.resize(std::min(key.second.size(), short_stack));
    if (const auto known = by_address_.find(key); known != by_address_.end()) return known->second;
  }

  std::vector<platform::LoadedModule> owners;
  for (const Address address : key.second) {
    const bool same = !owners.empty() && owners.back().code.contains(address);
    owners.push_back(same ? owners.back() : platform::module_at(address).value_or(platform::LoadedModule{}));
  }

  const std::lock_guard guard(lock_);
  Stack stack{std::string(api), from_callback};
  for (std::size_t i = 0; i < owners.size(); i++)
    stack.frames.push_back({index_of(owners[i].module), raw(key.second[i]) - owners[i].bias});
  const auto [entry, fresh] = ids_.try_emplace({api, stack.frames}, static_cast<SiteId>(ids_.size() + 1));
  if (fresh) {
    writer_.add(stack);
    frames_.push_back(&entry->first.second);
  }
  return by_address_[std::move(key)] = entry->second;
}

SiteId ThreadSites::of(Api api, const CallInfo& call_info) {
  const unsigned opened = platform::libraries_opened.load(std::memory_order_relaxed);
  if (std::exchange(libraries_opened_, opened) != opened) stacks_ = {};
  SiteId site = stacks_.find(call_info.caller, raw(api));
  if (site != SiteId::none) return site;
  const platform::Unwound stack = platform::unwind(call_info.caller);
  site = sites_.number(info(api).name, call_info.runtime == nullptr, stack.addresses);
  stacks_.add(call_info.caller, raw(api), stack, site);
  return site;
}

bool Sites::passes_through(SiteId site, std::string_view module, std::uint64_t offset) {
  const std::lock_guard guard(lock_);
  const auto& frames = *frames_.at(raw(site) - 1);
  return std::any_of(frames.begin(), frames.end(), [&](ReturnAddress frame) {
    return frame.offset == offset && std::filesystem::path(modules_[frame.module].path).filename() == module;
  });
}

}  // namespace cuaudit::record
