#include "core/record/hooks/copy_hook.h"

#include <utility>

namespace cuaudit::record {
namespace {

// The first copies of a burst are verified one by one, which also gives the digest of each destination before.
constexpr unsigned copies_before_table = 8;
constexpr Bytes largest_burst_copy = Bytes{256} << 10U;

// Whether earlier copies may have ended, and the program may know it, when the call returns.
bool may_wait(const Call& call) {
  if (const auto* order = std::get_if<Order>(&call.operation)) return order->is_wait();
  return !call.is_async() && !is_any<Fill>(call.operation);
}

}  // namespace

// Only its own thread can queue work in a thread's default stream.
bool CopyHook::continues_burst(CallFrame& frame) {
  const Call& call = frame.call();
  const Copy* copy = frame.operation<Copy>();
  if (copy == nullptr || !call.is_async() || !copy->shape.flat() || copy->shape.width > largest_burst_copy ||
      call.stream == per_thread_stream || copy->to.declared == DeclaredKind::symbol) {
    burst_length_ = 0;
    session_.open_table.flush();
    return false;
  }
  const Range destination = copy->to.span(copy->shape);
  const StreamKey stream = StreamKey::of(call);
  const bool independent = session_.open_table.flush_unless(stream, destination) && stream == burst_stream_ &&
                           !destination.overlaps(burst_destination_);
  burst_stream_ = stream;
  burst_destination_ = destination;
  burst_length_ = independent ? std::min(burst_length_ + 1, copies_before_table) : 0;
  return burst_length_ == copies_before_table;
}

void CopyHook::before(CallFrame& frame) {
  const bool in_burst = continues_burst(frame);
  if (!is_any<Copy, CopyBatch, GraphLaunch>(frame.call().operation)) return;
  const SiteId site = frame.call().site;
  const Familiarity familiarity = first_copies_.take(site) ? Familiarity::first
                                  : early_copies_.take(site) || sites_of_pointer_uploads_.contains(site)
                                      ? Familiarity::early
                                      : Familiarity::routine;
  CopyEvidence& evidence = evidence_.emplace(session_, frame.request, in_burst, familiarity);
  evidence.before_call(frame.info.runtime);
  frame.captured = evidence.is_captured();
}

void CopyHook::nested(CallFrame& /*frame*/, const decode::Request& inner) {
  const auto* copy = std::get_if<Copy>(&inner.call.operation);
  if (evidence_ && copy != nullptr) evidence_->driver_copies(*copy);
}

void CopyHook::after(CallFrame& /*frame*/) {
  if (evidence_) evidence_->after_call();
}

void CopyHook::recorded(CallFrame& frame) {
  if (evidence_) evidence_->hand_over();
  evidence_.reset();
  if (const Copy* copy = frame.operation<Copy>(); copy != nullptr && !copy->pointers.empty())
    sites_of_pointer_uploads_.insert(frame.call().site);
  if (may_wait(frame.call())) return session_.pending.collect_all();
  session_.pending.collect_some();
}

}  // namespace cuaudit::record
