#include "core/process/annotations.h"

#include "core/process/process.h"

namespace cuaudit::process {
namespace {

record::Recorder* recorder_if_started() { return has_session() ? recorder() : nullptr; }

}  // namespace

void name_memory(Annotation::Says says, Range range, std::string_view name) noexcept {
  if (recorder_if_started() == nullptr) return;
  record::run_isolated([&] {
    record::Session* current = session();
    const SiteId allocated = current->query([&](const state::State& state) {
      const state::Buffer* buffer = state.buffers.live_at(range.begin);
      return buffer != nullptr ? buffer->part_at(range.begin).site : SiteId::none;
    });
    if (allocated != SiteId::none) current->feed(Annotation{says, range, current->sites.number(allocated, {name})});
  });
}

void change_region(Annotation::Says says, Range range, std::string_view api, platform::ReturnSlot caller) noexcept {
  if (record::Recorder* own = recorder_if_started())
    record::run_isolated([&] { session()->feed(Annotation{says, range, own->sites().of(api, false, caller)}); });
}

}  // namespace cuaudit::process
