#include "core/rules/engine/blame.h"

#include <algorithm>

namespace cuaudit::rules {
namespace {

// A program that fails in a loop must not grow these tables for ever. An entry that is dropped costs only a link.
constexpr std::size_t table_limit = 4096;
constexpr std::size_t missed_write_limit = 8;

// The program may have added an offset to the null pointer that it got.
bool derives_from(Address address, const Allocate& failed) {
  constexpr Bytes largest_offset = Bytes{1} << 32U;
  return address == failed.left ||
         (failed.left == Address{} && raw(address) < std::min(failed.range.size, largest_offset));
}

std::pair<const Library*, Handle> handle_key(const LibraryCall& call) {
  return {library_of(call.function), call.handle};
}

}  // namespace

std::optional<Cause> Blame::general_cause(const Call& call) const {
  const bool transfers = is_any<Copy, CopyBatch, Fill>(call.operation);
  if (const auto own = faults_.find(call.context); own != faults_.end() && call.status == Status::library_failure)
    return Cause{own->second, Link::context_faulted};
  // After a fault and a reset, the driver gives the process no new context.
  if (latest_fault_ != FindingId::none && (is_sticky(call.status) || call.status == Status::devices_unavailable)) {
    const auto own = faults_.find(call.context);
    return Cause{own != faults_.end() ? own->second : latest_fault_, Link::context_faulted, transfers};
  }
  if (outage_ != FindingId::none && (is_outage(call.status) || call.context == Handle{}))
    return Cause{outage_, Link::unavailable, transfers || is_launch(call.operation)};
  if (broke_capture_ != FindingId::none && call.status == Status::capture_invalidated)
    return Cause{broke_capture_, Link::capture_invalidated};
  return std::nullopt;
}

void Blame::add_failed_allocations(std::vector<Cause>& causes, Evidence::InvalidPointer pointer,
                                   const Call& call) const {
  const auto first = static_cast<std::ptrdiff_t>(causes.size());
  for (const auto& [allocation, site] : state_.failed_allocations) {
    const auto finding = failed_allocations_.find(site);
    if (finding == failed_allocations_.end() || !derives_from(pointer.address, allocation)) continue;
    causes.push_back({.finding = finding->second,
                      .link = Link::unset_pointer,
                      .uses_result = !std::holds_alternative<Release>(call.operation),
                      .variable_holds = std::ranges::count(call.dead_results, allocation.result) == 0,
                      .identified = allocation.left != Address{} || pointer.count == allocation.range.size});
  }
  std::stable_sort(causes.begin() + first, causes.end(), [](const Cause& a, const Cause& b) {
    return std::pair(a.identified, a.variable_holds) > std::pair(b.identified, b.variable_holds);
  });
}

std::vector<Cause> Blame::causes_of(const Evidence& evidence, const Call& call, bool failure) const {
  std::vector<Cause> causes;
  if (const auto general = failure ? general_cause(call) : std::nullopt) causes.push_back(*general);
  if (const auto risk = risks_.find(evidence.faulting_launch); risk != risks_.end()) causes.push_back(risk->second);
  if (const auto update = failed_updates_.find(evidence.launched_graph); update != failed_updates_.end())
    causes.push_back({update->second, Link::unwritten, true});
  if (const auto* library = std::get_if<LibraryCall>(&call.operation); failure && library != nullptr) {
    const auto unset = unset_handles_.find(handle_key(*library));
    if (unset != unset_handles_.end() && !makes_handle(library->function) && !is_legacy_blas(library->function))
      causes.push_back({unset->second, Link::unset_pointer, !is_benign(library->function), true, true});
  }
  if (evidence.left_error != FindingId::none) causes.push_back({evidence.left_error, Link::same_error});
  if (evidence.invalid_pointer) add_failed_allocations(causes, *evidence.invalid_pointer, call);
  if (evidence.reads_unwritten) {
    const MissedWrite missed = missed_write(*evidence.reads_unwritten);
    if (missed.finding != FindingId::none) causes.push_back({missed.finding, Link::unwritten, true});
  }
  if (evidence.identity) {
    const auto first = identities_.find(*evidence.identity);
    if (first != identities_.end() && findings_.stands(first->second))
      causes.push_back({first->second, evidence.identity->link});
  }
  return causes;
}

void Blame::note(FindingId finding, const Evidence& evidence, const Call& call, bool failure) {
  if (evidence.outage && !general_cause(call)) outage_ = finding;
  if (evidence.fault) faults_[call.context] = latest_fault_ = finding;
  if (failure && call.status != Status::capture_invalidated && state_.streams.any_capture()) broke_capture_ = finding;
  if (failure && std::holds_alternative<Allocate>(call.operation)) failed_allocations_[call.site] = finding;
  if (const auto* library = std::get_if<LibraryCall>(&call.operation);
      failure && library != nullptr && makes_handle(library->function)) {
    if (unset_handles_.size() == table_limit) unset_handles_.clear();
    unset_handles_[handle_key(*library)] = finding;
  }

  if (const auto* build = std::get_if<GraphBuild>(&call.operation);
      failure && build != nullptr && !build->edits && build->graph != Handle{})
    failed_updates_[build->graph] = finding;
  const auto by = failure ? MissedWrite::By::failed_transfer : MissedWrite::By::call_that_ran;
  for (const auto& [buffer, range] : evidence.leaves_unwritten) {
    if (buffer != BufferId::none) note_missed_write(buffer, {finding, by, range, state_.now});
  }
  // One allocation that fails for want of memory is not the cause of another.
  if (evidence.identity && !(failure && evidence.identity->link == Link::out_of_memory)) {
    if (identities_.size() == table_limit) identities_.clear();
    FindingId& first = identities_[*evidence.identity];
    if (!findings_.stands(first)) first = finding;
  }
  if (evidence.risk) {
    if (risks_.size() == table_limit) risks_.erase(risks_.begin());
    risks_.try_emplace(evidence.risk->launch, Cause{finding, evidence.risk->link});
  }
}

void Blame::note_missed_write(BufferId buffer, MissedWrite missed) {
  if (buffer == BufferId::none) {
    missed_anywhere_ = missed;
    return;
  }
  std::vector<MissedWrite>& list = missed_[buffer];
  if (list.size() == missed_write_limit) list.erase(list.begin());
  list.push_back(missed);
}

// The driver API says "not initialised" until cuInit, and may work afterwards.
void Blame::note_success(const Call& call) {
  if (const auto* build = std::get_if<GraphBuild>(&call.operation)) failed_updates_.erase(build->graph);
  if (is_any<Allocate, Launch, Copy>(call.operation)) outage_ = FindingId::none;
  if (const auto* order = std::get_if<Order>(&call.operation); order && order->ordering == Ordering::begin_capture)
    broke_capture_ = FindingId::none;
}

MissedWrite Blame::missed_write(BufferRange where) const {
  if (const auto list = missed_.find(where.buffer); list != missed_.end()) {
    const auto latest = std::find_if(list->second.rbegin(), list->second.rend(), [&](const MissedWrite& each) {
      return each.range.overlaps(where.range) && findings_.stands(each.finding);
    });
    if (latest != list->second.rend()) return *latest;
  }
  // A kernel that ran since may have been the retry.
  const state::Buffer* buffer = state_.buffers.live_at(where.range.begin);
  const bool applies = buffer != nullptr && missed_anywhere_.tick > std::max(buffer->born, state_.last_kernel);
  return applies ? missed_anywhere_ : MissedWrite{};
}

}  // namespace cuaudit::rules
