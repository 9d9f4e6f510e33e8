#include "core/record/hooks/copy_evidence.h"

#include <unistd.h>
#include <utility>
#include "core/platform/heap.h"
#include "core/platform/heap_origins.h"
#include "core/probe/driver/pointers.h"
#include "core/probe/probes.h"
#include "core/record/isolation.h"
#include "core/state/hazards.h"

namespace cuaudit::record {
namespace {

// The copies of a larger batch are verified together, and at most this many of them one by one.
constexpr std::size_t separate_copy_limit = 16;

// The line's earlier uploads were searched further, and held no pointer.
constexpr Bytes searched_in_routine_upload = 1024;

// The runtime unmaps pinned memory in an exit handler. This registers one that runs before it.
void finish_hashing_at_exit() {
  static const int pid = getpid();
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (in_own_code || getpid() != pid) return;
    run_isolated([] { probe::probes().gates.cancel_host_steps(); });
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

// The end that does, or null.
const Endpoint* overruns_heap(const Copy& copy) {
  const auto overruns = [&](const Endpoint& end) {
    return end.declared != DeclaredKind::device && end.pointer.memory == Memory::heap &&
           !end.pointer.block.covers(end.span(copy.shape));
  };
  return overruns(copy.to) ? &copy.to : overruns(copy.from) ? &copy.from : nullptr;
}

bool overlaps_itself(const Copy& copy) {
  return copy.shape.flat() && !has_array(copy) && copy.to.span(copy.shape).overlaps(copy.from.span(copy.shape)) &&
         copy.to.address != copy.from.address;
}

void examine(Copy& copy) {
  for (Endpoint* end : {&copy.to, &copy.from}) {
    probe::examine(*end);
    Range& block = end->pointer.block;
    if (end->pointer.memory == Memory::heap && !block.covers(end->span(copy.shape)))
      block = platform::heap::confirmed(block);
  }
}

}  // namespace

std::span<Copy> CopyEvidence::copies() {
  if (auto* copy = std::get_if<Copy>(&request_.call.operation)) return {copy, 1};
  auto* batch = std::get_if<CopyBatch>(&request_.call.operation);
  return batch != nullptr ? batch->copies : std::span<Copy>();
}

void CopyEvidence::skip(CopyId copy, Verdict why) {
  verifications_.push_back(std::make_unique<probe::Verification>(copy, why));
}

// Until a burst's table is launched, neither the host nor a running kernel may change what it is to read.
bool CopyEvidence::suits_table(const Copy& copy, const probe::CopyContext& context) {
  if (std::holds_alternative<CopyBatch>(request_.call.operation)) return copies().size() > separate_copy_limit;
  const Memory source = copy.from.pointer.memory;
  return in_burst_ && !context.needs_before && !context.keep_sample && !copy.peer &&
         context.hazards.blocks_beside == 0 && copy.to.pointer.memory == Memory::device &&
         (source == Memory::device || (is_host(source) && context.source_stable));
}

// A copy within the device may need a multiprocessor itself, and is far quicker than reading it back.
bool CopyEvidence::kernel_may_be_late(const Copy& copy, const state::StreamHazards& hazards) const {
  if (copy.shape.bytes() <= probe::small_read_back) return false;
  if (hazards.kernel_ahead && scratch_->side_stream_timed_out) return true;
  if (is_on_host(copy.from) == is_on_host(copy.to)) return false;
  return hazards.other_context_busy || (hazards.blocks_beside >= scratch_->multiprocessors &&
                                        !probe::multiprocessor_is_free(*probe::driver(), scratch_));
}

// Waiting for the digest would double the time of an upload of a few hundred KiB. It serves only to find the first byte
// that differs.
bool CopyEvidence::is_routine_upload(const Copy& copy, const state::CopyHazards& ends) const {
  if (familiarity_ != Familiarity::routine || request_.call.is_async() || !is_pageable(copy.from.pointer.memory) ||
      copy.shape.bytes() <= probe::small_read_back || ends.contested || session_.options.deep)
    return false;
  return session_.query([&](const state::State& state) {
    const state::Buffer* buffer = state.buffers.live(copy.to);
    return buffer != nullptr && buffer->kind() == AllocationKind::device && !buffer->shared_outside() &&
           state.conditions.sees_driver;
  });
}

void CopyEvidence::start(Copy& copy) {
  const Call& call = request_.call;
  const bool first = !hazards_;
  const state::CopyHazards ends = session_.query([&](const state::State& state) {
    if (first) hazards_ = state::stream_hazards(state, call);
    return state::copy_hazards(state, call, copy);
  });
  const state::StreamHazards hazards = hazards_.value_or(state::StreamHazards{});
  const probe::Driver* driver = probe::driver();
  auto* stream = as_pointer<CUstream>(call.stream);
  const bool in_graph = std::holds_alternative<GraphLaunch>(call.operation);
  const bool batched = std::holds_alternative<CopyBatch>(call.operation);
  if (driver == nullptr) return skip(copy.copy_id, Verdict::disabled);
  if (first) {
    captured_ = hazards.capturing;
    live_ = !captured_ && probe::is_live(*driver, stream);
    if (live_) scratch_ = probe::Scratch::current(!hazards.kernels_pending && !in_graph);
  }
  if (!live_) return skip(copy.copy_id, Verdict::captured);
  if (ends.touches_freed || overlaps_itself(copy)) return skip(copy.copy_id, Verdict::unreadable);
  if (batched && has_array(copy)) return skip(copy.copy_id, Verdict::array);
  if (scratch_ == nullptr) return skip(copy.copy_id, Verdict::no_resources);

  finish_hashing_at_exit();
  is_routine_upload_ = is_routine_upload(copy, ends);
  const probe::CopyContext context{
      .stream = stream,
      .asynchronous = call.is_async(),
      .hazards = hazards,
      .source_stable = ends.source_stable || request_.sources_read_early,
      .after_the_fact = in_graph,
      .may_stage_late = batched,
      .nothing_can_overtake = session_.nothing_can_overtake(call, hazards),
      .kernel_may_be_late = kernel_may_be_late(copy, hazards),
      .waits_for_peer_copy = copy.peer && !call.is_async() && !in_graph && !hazards.kernels_pending,
      .keep_sample = session_.options.values,
      .needs_before = ends.contested || (familiarity_ == Familiarity::first && !batched),
      .is_routine_upload = is_routine_upload_,
      .before = in_graph ? std::nullopt : ends.before};
  if (const auto entry = suits_table(copy, context) ? probe::TableCopy::of(copy, context, *scratch_) : std::nullopt) {
    return table_copies_.push_back(*entry);
  }
  if (++separate_copies_ > separate_copy_limit ||
      !session_.pending.make_room(StreamKey::of(call), hazards.may_be_gated))
    return skip(copy.copy_id, Verdict::busy);
  Copy probed = copy;
  probed.peer |= ends.between_contexts;
  verifications_.push_back(std::make_unique<probe::Verification>(probed, context, scratch_));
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
    if (const Endpoint* end = overruns_heap(copy); end != nullptr && std::holds_alternative<Copy>(call.operation)) {
      const std::vector<Address> origin = platform::heap::origin_of(end->pointer.block);
      session_.feed(Overrun{call, origin.empty() ? SiteId::none : session_.sites.number("malloc", false, origin)});
    }
    const bool incomplete =
        has_array(copy) || is_unresolved(copy.to) || is_unresolved(copy.from) || call.context == Handle{};
    if (incomplete && !info(call.api).has(trait::driver) && std::holds_alternative<Copy>(call.operation)) {
      deferred_ = copy;
    } else {
      start(copy);
    }
    // By the end of a batch, the sources that were hashed first have left the processor's cache.
    if (std::holds_alternative<CopyBatch>(call.operation) && !captured_) probe::find_pointers(copy);
  }
}

void CopyEvidence::driver_copies(const Copy& inner) {
  if (!deferred_) return;
  Copy& copy = copies().front();
  if (++driver_copies_ > 1) {
    // The runtime has split the copy, so the first part alone proves nothing.
    const Verdict why = has_array(copy) ? Verdict::array : Verdict::unreadable;
    if (verifications_.empty()) skip(copy.copy_id, why);
    table_copies_.clear();
    verifications_.front()->give_up(why);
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
  std::vector<Copy> nodes = session_.query([&](const state::State& state) {
    const auto found = state.graphs.find(launch.graph);
    return found != state.graphs.end() && found->second.has_verifiable_copies() ? found->second.build.copies
                                                                                : std::vector<Copy>();
  });
  if (nodes.empty()) return;
  launch.first_copy = session_.take_copy_ids(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); i++) {
    nodes[i].copy_id = CopyId{raw(launch.first_copy) + i};
    examine(nodes[i]);
    start(nodes[i]);
  }
}

void CopyEvidence::after_call() {
  Call& call = request_.call;
  if (auto* launch = std::get_if<GraphLaunch>(&call.operation); launch != nullptr && call.succeeded())
    start_graph(*launch);
  if (deferred_ && driver_copies_ == 0) {
    const Verdict skip_reason = has_array(*deferred_) ? Verdict::array : Verdict::unreadable;
    skip(deferred_->copy_id, probe::driver() != nullptr ? skip_reason : Verdict::disabled);
  }
  if (auto* copy = std::get_if<Copy>(&call.operation); copy != nullptr && call.succeeded() && !captured_)
    probe::find_pointers(*copy, is_routine_upload_ ? searched_in_routine_upload : searched_at_each_end);
  if (!call.succeeded()) {
    for (const probe::TableCopy& copy : std::exchange(table_copies_, {})) skip(copy.id, Verdict::failed);
  }
  for (const auto& verification : verifications_) verification->call_returned(call.succeeded());
}

void CopyEvidence::hand_over() {
  const StreamKey stream = StreamKey::of(request_.call);
  for (auto& verification : verifications_) {
    if (auto digest = verification->take_late_digest())
      session_.late_uploads.add(request_.call, std::move(digest), scratch_);
    session_.pending.add(stream, std::move(verification));
  }
  if (table_copies_.empty()) return;
  session_.open_table.add(stream, table_copies_, scratch_, hazards_ && hazards_->may_be_gated);
  if (!in_burst_) session_.open_table.flush();
}

}  // namespace cuaudit::record
