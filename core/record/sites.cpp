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
// A label may hold the number of a step.
constexpr std::size_t labels_of_one_site = 64;
constexpr std::size_t labelled_site_limit = 16384;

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

void Sites::note_start_of_backward(SiteId site, std::vector<Frame> python) {
  const std::lock_guard guard(lock_);
  backward_starts_.emplace(site, std::move(python));
}

std::vector<Frame> Sites::frames_of_backward(SiteId native, SiteId start) {
  const std::lock_guard guard(lock_);
  const auto found = backward_starts_.find(start);
  const auto is_in_pytorch = [&](ReturnAddress frame) {
    return platform::library_name(modules_[frame.module].path).starts_with("torch");
  };
  if (found == backward_starts_.end() || std::ranges::none_of(*frames_.at(raw(native) - 1), is_in_pytorch)) return {};
  return found->second;
}

SiteId Sites::number(SiteId plain, Label label) {
  if (plain == SiteId::none || label.text.empty()) return plain;
  const std::lock_guard guard(lock_);
  auto& known = labelled_[plain];
  std::pair key{std::string(label.text), label.is_range};
  if (const auto found = known.find(key); found != known.end()) return found->second;
  if (known.size() == labels_of_one_site || labelled_count_ == labelled_site_limit) return plain;
  labelled_count_++;
  writer_.add(Stack{.native = plain, .label = {key.first, label.is_range}});
  frames_.push_back(frames_.at(raw(plain) - 1));
  return known[std::move(key)] = static_cast<SiteId>(frames_.size());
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
  return site != SiteId::none && std::ranges::any_of(*frames_.at(raw(site) - 1), [&](ReturnAddress frame) {
           return platform::is_nvidia_library(modules_[frame.module].path);
         });
}

SiteId ThreadSites::with_label(SiteId plain, Label label) {
  SiteId& recent = recent_labelled_sites_[std::hash<std::string_view>()(label.text) + raw(plain)];
  if (recent == SiteId::none) recent = sites_.number(plain, label);
  return recent;
}

SiteId ThreadSites::new_python_site(SiteId native, SiteId start, std::string_view test) {
  std::vector<Frame> python =
      start != SiteId::none ? sites_.frames_of_backward(native, start) : platform::python_frames();
  if (python.empty() && test.empty()) return native;
  runs_backward_ |= start != SiteId::none && !python.empty();
  const SiteId site = sites_.number(native, python, test);
  if (site != native && platform::is_starting_backward_pass()) sites_.note_start_of_backward(site, std::move(python));
  return site;
}

SiteId ThreadSites::with_python(SiteId native) {
  const std::uint64_t frames = platform::python_stack_key();
  const char* test = platform::current_test();
  const SiteId start = frames == 0 ? sites_.latest_python_site.load(std::memory_order_relaxed) : SiteId::none;
  if (frames == 0 && test == nullptr && start == SiteId::none) return native;
  const std::uint64_t key =
      frames + (raw(address_of(test)) * 0xD6E8FEB86659FD93U) + raw(native) + (std::uint64_t{raw(start)} << 32U);
  SiteId& recent = recent_python_sites_[key];
  if (recent == SiteId::none) {
    if (python_sites_.size() == python_site_limit) python_sites_.clear();
    SiteId& site = python_sites_[key];
    if (site == SiteId::none) site = new_python_site(native, start, test != nullptr ? test : "");
    recent = site;
  }
  if (frames != 0 && !runs_backward_) sites_.latest_python_site.store(recent, std::memory_order_relaxed);
  return recent;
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
