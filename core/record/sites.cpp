#include "core/record/sites.h"

#include <algorithm>
#include <utility>

#include "core/model/format.h"
#include "core/platform/cuda_modules.h"
#include "core/platform/current_test.h"
#include "core/platform/elf_file.h"
#include "core/platform/python.h"

namespace cuaudit::record {
namespace {

// Recursion can make stacks without end. Past this many, only their innermost frames tell them apart.
constexpr std::size_t whole_stack_limit = 16384;
constexpr std::size_t short_stack = 10;
constexpr std::size_t python_site_limit = 32768;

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
  const auto [entry, fresh] = ids_.try_emplace({api, stack.frames}, static_cast<SiteId>(frames_.size() + 1));
  if (fresh) {
    writer_.add(stack);
    frames_.push_back(&entry->first.second);
  }
  return by_address_[std::move(key)] = entry->second;
}

SiteId Sites::number(SiteId native, std::vector<Frame> python, std::string_view test) {
  const std::lock_guard guard(lock_);
  // The journal has room for only so many. The test is given up first, and then the callers.
  if (python_ids_.size() >= python_site_limit / 2) test = {};
  if (python_ids_.size() >= python_site_limit * 3 / 4) python.resize(std::min<std::size_t>(python.size(), 1));
  std::string key = formatted("{} {}", raw(native), test);
  for (const Frame& frame : python) key += formatted("\n{} {} {}", frame.line, frame.function, frame.file);
  if (const auto known = python_ids_.find(key); known != python_ids_.end()) return known->second;
  if (python_ids_.size() == python_site_limit) return native;
  writer_.add(Stack{.native = native, .python = std::move(python), .test = std::string(test)});
  frames_.push_back(frames_.at(raw(native) - 1));
  return python_ids_[std::move(key)] = static_cast<SiteId>(frames_.size());
}

SiteId Sites::number(KernelCode code) {
  static const Frames no_frames;
  const std::lock_guard guard(lock_);
  const auto [entry, fresh] =
      kernel_ids_.try_emplace({code.cubin, code.symbol, code.offset}, static_cast<SiteId>(frames_.size() + 1));
  if (fresh) {
    writer_.add(Stack{.code = std::move(code)});
    frames_.push_back(&no_frames);
  }
  return entry->second;
}

std::string Sites::add_cubin(std::span<const std::uint8_t> cubin) {
  const std::lock_guard guard(lock_);
  return writer_.add_cubin(cubin);
}

bool Sites::is_in_library(SiteId site) {
  const std::lock_guard guard(lock_);
  while (in_library_.size() < frames_.size()) {
    in_library_.push_back(std::ranges::any_of(*frames_[in_library_.size()], [&](ReturnAddress frame) {
      return platform::is_nvidia_library(modules_[frame.module].path);
    }));
  }
  return site != SiteId::none && in_library_.at(raw(site) - 1);
}

SiteId ThreadSites::with_python(SiteId native) {
  const std::uint64_t frames = platform::python_stack_key();
  const char* test = platform::current_test();
  if (frames == 0 && test == nullptr) return native;
  const std::uint64_t key = frames + (raw(address_of(test)) * 0xD6E8FEB86659FD93U) + raw(native);
  SiteId& recent = recent_python_sites_[key];
  if (recent != SiteId::none) return recent;
  if (python_sites_.size() == python_site_limit) python_sites_.clear();
  SiteId& site = python_sites_[key];
  if (site == SiteId::none) site = sites_.number(native, platform::python_frames(), test != nullptr ? test : "");
  return recent = site;
}

SiteId ThreadSites::of(std::string_view api, bool from_callback, platform::ReturnSlot caller) {
  const unsigned opened = platform::libraries_opened.load(std::memory_order_relaxed);
  if (std::exchange(libraries_opened_, opened) != opened) stacks_ = {};
  const auto name = static_cast<std::uint32_t>(raw(address_of(api.data())));
  SiteId site = stacks_.find(caller, name);
  if (site == SiteId::none) {
    const platform::Unwound stack = platform::unwind(caller);
    site = sites_.number(api, from_callback, stack.addresses);
    stacks_.add(caller, name, stack, site);
  }
  return with_python(site);
}

bool Sites::passes_through(SiteId site, std::string_view module, std::uint64_t offset) {
  const std::lock_guard guard(lock_);
  const auto& frames = *frames_.at(raw(site) - 1);
  return std::any_of(frames.begin(), frames.end(), [&](ReturnAddress frame) {
    return frame.offset == offset && std::filesystem::path(modules_[frame.module].path).filename() == module;
  });
}

}  // namespace cuaudit::record
