#include "core/record/hooks/copy_evidence.h"

#include "core/platform/workers.h"
#include "core/probe/driver/pointers.h"
#include "core/record/guard.h"
#include "core/state/hazards.h"

namespace cuaudit::record {
namespace {

// Probes after each launch of a graph cost about as much as the launches that the graph saves.
constexpr std::size_t most_graph_copies = 16;

// Hash a source in the background only after this many uploads from its call site were verified. A change to it just
// after the call can then be missed, if both the hashing and the transfer start later.
constexpr std::uint64_t uploads_before_background = 4;

// The runtime unmaps pinned memory in an exit handler. This registers one that runs before it.
void finish_hashing_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (!in_own_code) guarded(platform::finish_jobs);
  });
}

bool is_unresolved(const Endpoint& end) {
  return end.declared == DeclaredKind::symbol && end.pointer.memory == Memory::unknown;
}

bool has_array(const Copy& copy) {
  return copy.to.declared == DeclaredKind::array || copy.from.declared == DeclaredKind::array;
}

// Where this fails, the copy is about to fail in the same way, so the last-error slot ends up as it would have.
void resolve_symbol(Endpoint& end, const Runtime& runtime) {
  const void* symbol = as_pointer(end.address);
  void* address = nullptr;
  std::size_t size = 0;
  if (end.declared != DeclaredKind::symbol || runtime.symbol_address == nullptr || runtime.symbol_size == nullptr ||
      runtime.symbol_address(&address, symbol) != 0 || runtime.symbol_size(&size, symbol) != 0) {
    return;
  }
  end.pointer = probe::locate(address_of(address)).pointer;
  end.pointer.block = {address_of(address), size};
  if (end.pointer.memory == Memory::unknown) end.pointer.memory = Memory::device;
  end.address = address_of(address) + end.origin.x;
}

void resolve_from(Endpoint& end, const Endpoint& inner) {
  if (!is_unresolved(end)) return;
  end.address = inner.address;
  end.pointer = probe::locate(inner.address).pointer;
  // The driver's block may hold all the globals of a module, so it says nothing of this symbol's size.
  end.pointer.block = {};
}

bool overruns_heap(const Copy& copy) {
  const auto overruns = [&](const Endpoint& end) {
    return end.declared != DeclaredKind::device && end.pointer.memory == Memory::heap &&
           !end.pointer.block.covers(end.span(copy.shape));
  };
  return overruns(copy.to) || overruns(copy.from);
}

bool overlaps_itself(const Copy& copy) {
  return copy.shape.flat() && !has_array(copy) && copy.to.span(copy.shape).overlaps(copy.from.span(copy.shape)) &&
         copy.to.address != copy.from.address;
}

void examine(Copy& copy) {
  probe::examine(copy.to);
  probe::examine(copy.from);
}

}  // namespace

std::span<Copy> CopyEvidence::copies() {
  if (auto* copy = std::get_if<Copy>(&request_.call.operation)) return {copy, 1};
  auto* batch = std::get_if<CopyBatch>(&request_.call.operation);
  return batch != nullptr ? batch->copies : std::span<Copy>();
}

void CopyEvidence::start(Copy& copy) {
  const Call& call = request_.call;
  const auto [around, ends] = session_.query([&](const state::State& state) {
    return std::pair(state::stream_hazards(state, call), state::copy_hazards(state, call, copy));
  });
  const probe::Driver* driver = probe::driver();
  auto* stream = as_pointer<CUstream>(call.stream);
  const bool in_graph = std::holds_alternative<GraphLaunch>(call.operation);
  const bool batched = std::holds_alternative<CopyBatch>(call.operation);
  captured_ = around.capturing;

  std::shared_ptr<probe::Scratch> scratch;
  Verdict gap = Verdict::no_resources;
  if (driver == nullptr) {
    gap = Verdict::disabled;
  } else if (captured_ || !probe::is_live(*driver, stream)) {
    gap = Verdict::captured;
  } else if (ends.touches_freed || overlaps_itself(copy)) {
    gap = Verdict::unreadable;
  } else if (batched && has_array(copy)) {
    gap = Verdict::array;
  } else {
    scratch = probe::Scratch::current(!around.kernels_pending && !in_graph);
  }
  if (scratch == nullptr) {
    verifications_.emplace_back(copy.copy_id, gap);
    return;
  }
  const bool may_lag = ends.verified_uploads >= uploads_before_background && !batched && !session_.options.deep;
  if (may_lag) finish_hashing_at_exit();
  verifications_.emplace_back(copy,
                              probe::Situation{.stream = stream,
                                               .asynchronous = call.is_async(),
                                               .hazards = around,
                                               .source_stable = ends.source_stable || request_.sources_read_early,
                                               .source_may_lag = may_lag,
                                               .after_the_fact = in_graph,
                                               .may_stage_late = batched,
                                               .keep_sample = session_.options.values,
                                               .before = in_graph ? std::nullopt : ends.before},
                              std::move(scratch));
}

void CopyEvidence::before_call(const Runtime* runtime) {
  Call& call = request_.call;
  for (Copy& copy : copies()) {
    if (copy.shape.bytes() == 0) continue;
    if (runtime != nullptr && !session_.options.no_verify) {
      resolve_symbol(copy.to, *runtime);
      resolve_symbol(copy.from, *runtime);
    }
    probe::find_context(request_.call);
    examine(copy);
    copy.copy_id = session_.take_copy_ids(1);
    if (overruns_heap(copy) && std::holds_alternative<Copy>(call.operation)) session_.feed(Overrun{call});
    const bool incomplete =
        has_array(copy) || is_unresolved(copy.to) || is_unresolved(copy.from) || call.context == Handle{};
    if (incomplete && !info(call.api).has(trait::driver) && std::holds_alternative<Copy>(call.operation)) {
      deferred_ = copy;
    } else {
      start(copy);
    }
  }
}

void CopyEvidence::driver_copies(const Copy& inner) {
  if (!deferred_) return;
  Copy& copy = copies().front();
  if (++driver_copies_ > 1) {
    // The runtime has split the copy, so the first part alone proves nothing.
    verifications_.front().give_up(has_array(copy) ? Verdict::array : Verdict::unreadable);
    if (has_array(copy)) copy = *deferred_;
    return;
  }
  if (has_array(copy)) {
    copy = {inner.to, inner.from, inner.shape, copy.peer, copy.copy_id};
  } else {
    resolve_from(copy.to, inner.to);
    resolve_from(copy.from, inner.from);
  }
  probe::find_context(request_.call);
  examine(copy);
  start(copy);
}

void CopyEvidence::start_graph(GraphLaunch& launch) {
  std::vector<Copy> nodes;
  bool checkable = false;
  const std::size_t count = session_.query([&](const state::State& state) -> std::size_t {
    const auto found = state.graphs.find(launch.graph);
    if (found == state.graphs.end()) return 0;
    const GraphBuild& build = found->second.build;
    checkable = build.complete && build.allocations.empty() && build.copies.size() <= most_graph_copies;
    if (checkable) nodes = build.copies;
    return build.copies.size();
  });
  if (count == 0) return;
  launch.first_copy = session_.take_copy_ids(count);
  for (std::size_t i = 0; i < count; i++) {
    const CopyId copy_id{raw(launch.first_copy) + i};
    if (!checkable) {
      verifications_.emplace_back(copy_id, Verdict::captured);
      continue;
    }
    nodes[i].copy_id = copy_id;
    examine(nodes[i]);
    start(nodes[i]);
  }
}

void CopyEvidence::after_call() {
  Call& call = request_.call;
  if (auto* launch = std::get_if<GraphLaunch>(&call.operation); launch != nullptr && call.succeeded())
    start_graph(*launch);
  if (deferred_ && driver_copies_ == 0) {
    const Verdict gap = has_array(*deferred_) ? Verdict::array : Verdict::unreadable;
    verifications_.emplace_back(deferred_->copy_id, probe::driver() != nullptr ? gap : Verdict::disabled);
  }
  for (Copy& copy : copies()) {
    if (call.succeeded() && !captured_) probe::find_pointers(copy);
  }
  for (probe::Verification& verification : verifications_) verification.call_returned(call.succeeded());
}

}  // namespace cuaudit::record
