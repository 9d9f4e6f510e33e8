#include "core/record/deferred_probes.h"

namespace cuaudit::record {
namespace {

bool try_to_queue(DeferredProbe& deferred, const DeferredProbes::Decision& decision) {
  const probe::Driver& api = *probe::driver();
  probe::ProbeStream stream{deferred.place.scratch, as_pointer<CUstream>(decision.stream), decision.placement};
  const probe::InContext in_context(api, stream.scratch->home.context);
  if (!in_context || (stream.placement != probe::Placement::apart && !probe::is_live(api, stream.handle))) return false;
  deferred.queue(stream);
  return true;
}

}  // namespace

void DeferredProbes::add(std::unique_ptr<DeferredProbe> probe) {
  const std::lock_guard guard(lock_);
  probes_.push_back(std::move(probe));
  empty_ = false;
}

void DeferredProbes::settle(Decide decide) {
  if (empty()) return;
  const std::lock_guard guard(lock_);
  probes_.remove_if([&](const std::unique_ptr<DeferredProbe>& each) {
    const Decision decision = decide(each->place);
    if (decision.action == Decision::Action::keep) return false;
    if (decision.action == Decision::Action::drop || !try_to_queue(*each, decision)) each->drop();
    return true;
  });
  empty_ = probes_.empty();
}

void DeferredProbes::drop_all() {
  const auto drop = [](const DeferredProbe::Place& /*place*/) { return Decision{Decision::Action::drop}; };
  settle(Decide(drop));
}

}  // namespace cuaudit::record
