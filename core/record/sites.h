// Numbers a process's distinct stacks, and writes each into the journal once.
#pragma once

#include <atomic>
#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/journal/writer.h"
#include "core/model/direct_mapped.h"
#include "core/platform/brief_lock.h"
#include "core/record/call_frame.h"
#include "core/record/labels.h"

namespace cuaudit::record {

class Sites {
 public:
  // `lock` guards the writer, and this table too.
  Sites(journal::Writer& writer, platform::BriefLock& lock) : writer_(writer), lock_(lock) {}

  SiteId number(std::string_view api, bool from_callback, std::vector<Address> addresses);

  // A site that adds these to a native one.
  SiteId number(SiteId native, std::vector<Frame> python, std::string_view test);

  // PyTorch's backward pass runs in threads with no Python frames, so they take those of the call that began it.
  void note_start_of_backward(SiteId site, std::vector<Frame> python);
  // None unless `start` is such a call, and the native site is in PyTorch.
  std::vector<Frame> frames_of_backward(SiteId native, SiteId start);
  std::atomic<SiteId> latest_python_site{SiteId::none};

  // A site that adds a label to another. It is that other one once there are too many.
  SiteId number(SiteId plain, Label label);

  SiteId number(KernelCode code);
  std::string add_cubin(std::span<const std::uint8_t> cubin);

  // Whether one of NVIDIA's shared libraries made the call.
  bool is_in_library(SiteId site);

  // Whether the stack returns to that offset in a module with that file name.
  bool passes_through(SiteId site, std::string_view module, std::uint64_t offset);

  // Whether a module on any stack so far defines __managed__ variables.
  [[nodiscard]] bool has_managed_variables() const { return managed_variables_.load(std::memory_order_relaxed); }

 private:
  using Frames = std::vector<ReturnAddress>;

  std::uint32_t index_of(const Module& module);

  journal::Writer& writer_;
  platform::BriefLock& lock_;
  std::map<std::pair<std::string_view, Frames>, SiteId> ids_;
  std::unordered_map<std::string, SiteId> python_ids_;
  std::vector<const Frames*> frames_;  // by id
  std::vector<Module> modules_;
  std::unordered_map<SiteId, std::vector<Frame>> backward_starts_;
  std::map<SiteId, std::map<std::pair<std::string, bool>, SiteId>> labelled_;
  std::size_t labelled_count_ = 0;
  std::map<std::tuple<std::string, std::string, std::uint64_t>, SiteId> kernel_ids_;
  std::atomic<bool> managed_variables_{false};

  // A library that is opened may take the addresses of one that was closed, so this lasts only until then.
  std::map<std::pair<std::string_view, std::vector<Address>>, SiteId> by_address_;
  unsigned libraries_opened_ = 0;
};

// One thread's cache in front of that table.
class ThreadSites {
 public:
  explicit ThreadSites(Sites& sites) : sites_(sites) {}

  // `api` must last as long as the process.
  SiteId of(std::string_view api, bool from_callback, platform::ReturnSlot caller);
  SiteId of(Api api, const CallInfo& call_info) {
    return of(info(api).name, call_info.runtime == nullptr, call_info.caller);
  }
  // Of a stack that has been unwound already.
  SiteId of(std::string_view api, std::vector<Address> addresses) {
    return with_python(sites_.number(api, false, std::move(addresses)));
  }

  SiteId with_label(SiteId plain, Label label);

 private:
  SiteId with_python(SiteId native);
  // `start` is set if this thread has no Python frames.
  SiteId new_python_site(SiteId native, SiteId start, std::string_view test);

  Sites& sites_;
  platform::StackCache stacks_;
  std::unordered_map<std::uint64_t, SiteId> python_sites_;
  DirectMapped<SiteId, 1024> recent_python_sites_;
  DirectMapped<SiteId, 256> recent_labelled_sites_;
  bool runs_backward_ = false;
  unsigned libraries_opened_ = 0;
};

}  // namespace cuaudit::record
