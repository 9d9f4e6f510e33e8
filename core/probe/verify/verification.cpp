#include "core/probe/verify/verification.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/platform/host_memory.h"
#include "core/probe/digest/host_digest.h"
#include "core/probe/verify/pieces.h"

namespace cuaudit::probe {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Bytes long_transfer = Bytes{1} << 20U;

bool has_managed_end(const Copy& copy) {
  return copy.to.pointer.memory == Memory::managed || copy.from.pointer.memory == Memory::managed;
}

// A small upload from pageable memory can return while earlier work still runs, and must not start to wait for it.
// But the program may write managed memory as soon as the call returns.
std::chrono::microseconds timeout_for(const Copy& copy, bool stream_busy) {
  constexpr Bytes slowest_bytes_per_microsecond = 500;
  const Bytes bytes = copy.shape.bytes();
  if (stream_busy && bytes <= small_read_back && is_pageable(copy.from.pointer.memory) && !has_managed_end(copy))
    return std::chrono::microseconds(100);
  return std::chrono::microseconds(50000 + bytes / slowest_bytes_per_microsecond);
}

bool stream_falls_idle(CUstream stream) {
  const Driver& api = *driver();
  const RelaxedCapture relaxed(api);
  CUresult status = CUDA_ERROR_NOT_READY;
  for (const auto deadline = Clock::now() + std::chrono::microseconds(50);
       status == CUDA_ERROR_NOT_READY && Clock::now() < deadline;) {
    status = api.cuStreamQuery(stream);
  }
  return status == CUDA_SUCCESS;
}

}  // namespace

Verification::Verification(const Copy& copy, const CopyContext& context, std::shared_ptr<Scratch> scratch)
    : copy_{copy.to, copy.from, copy.shape, copy.peer, copy.copy_id},
      context_(context),
      stream_{std::move(scratch), context.stream},
      source_methods_(methods_for(copy, false, context, *stream_.scratch)),
      destination_methods_(methods_for(copy, true, context, *stream_.scratch)) {
  stream_.placement = placement_for(context.nothing_can_overtake, *stream_.scratch);
  for (const Methods* methods : {&source_methods_, &destination_methods_}) {
    if (methods->list().empty()) skip_reason_ = methods->why_none;
  }
  if (skip_reason_ || context.after_the_fact) return;
  // A peer copy waits for the other device's work, which a probe queued ahead of it would not. Two ends that the kernel
  // reads are read by one launch.
  const bool one_launch = source_methods_.prefers(Method::kernel) && destination_methods_.prefers(Method::kernel);
  // An asynchronous upload returns at once, so its pinned source is hashed afterwards, while the GPU works.
  const bool returns_at_once =
      context.asynchronous && copy.from.pointer.memory == Memory::pinned && !destination_methods_.immediate();
  source_read_first_ =
      source_methods_.immediate() ? context.source_stable && !returns_at_once : !copy.peer && !one_launch;
  if (source_read_first_ && !source_methods_.immediate()) source_ = read(copy_.from, source_methods_);
  read_before();
  // The pool hashes a host source while the transfer runs.
  if (source_read_first_ && source_methods_.immediate()) source_ = read(copy_.from, source_methods_);
}

bool Verification::is_late() const {
  return context_.is_routine_upload && destination_methods_.prefers(Method::kernel) &&
         stream_.placement == Placement::in_stream;
}

Task Verification::read(const Endpoint& end, const Methods& methods) {
  if (skip_reason_) return nullptr;
  for (const Method method : methods.list()) {
    if (Task task = start_digest(method, end, copy_.shape, stream_)) return task;
  }
  skip_reason_ = end.declared == DeclaredKind::array ? Verdict::array : Verdict::no_resources;
  return nullptr;
}

// This digest only tells a copy that did nothing from one that did harm. Unless that decides the verdict, it is not
// worth a large read-back, a second gate, or time that the host would otherwise overlap with other streams.
void Verification::read_before() {
  constexpr Bytes largest_beside_other_work = Bytes{1} << 20U;
  const Bytes bytes = copy_.shape.bytes();
  const bool on_host = is_host(copy_.to.pointer.memory);
  if (skip_reason_ || context_.before || is_late()) return;
  const bool if_cheap = !context_.needs_before;
  if (if_cheap && on_host && context_.asynchronous && context_.hazards.work_beside && bytes > largest_beside_other_work)
    return;
  for (Method method : destination_methods_.list()) {
    if (on_host) method = Method::now;
    if (if_cheap && method == Method::kernel && stream_.placement != Placement::in_stream) return;
    const bool is_large = method == Method::host_step || method == Method::in_owner ||
                          (method == Method::read_back && bytes > small_read_back);
    if (if_cheap && is_large && (copy_.to.declared != DeclaredKind::array || context_.asynchronous)) return;
    before_ = start_digest(method, copy_.to, copy_.shape, stream_);
    if (before_ != nullptr) return before_->release_memory(stream_);
  }
}

void Verification::read_after() {
  if (!skip_reason_ && !source_read_first_ && source_methods_.prefers(Method::kernel) &&
      destination_methods_.prefers(Method::kernel)) {
    auto [source, after] = start_kernel_on_both(copy_, stream_);
    source_ = std::move(source);
    after_ = std::move(after);
    if (after_ != nullptr) return;
  }
  const bool host_reads_source = source_methods_.immediate();
  if (!source_read_first_ && !host_reads_source) source_ = read(copy_.from, source_methods_);
  if (!skip_reason_ && is_late()) late_digest_ = KernelDigest::make(copy_.to, copy_.shape, stream_.scratch);
  stream_.operations += late_digest_ != nullptr ? 1 : 0;
  after_ = late_digest_ != nullptr ? late_digest_ : read(copy_.to, destination_methods_);
  if (!source_read_first_ && host_reads_source) source_ = read(copy_.from, source_methods_);
}

void Verification::call_returned(bool succeeded) {
  if (!succeeded) skip_reason_ = Verdict::failed;
  // An asynchronous copy within the host may still be waiting for its stream.
  const bool on_host = direction_of(copy_) == Direction::on_host;
  const bool may_be_queued = on_host && context_.asynchronous && context_.hazards.stream_busy &&
                             !context_.after_the_fact && !skip_reason_ && !stream_falls_idle(context_.stream);
  stream_.follows_long_transfer = context_.asynchronous && copy_.shape.bytes() >= long_transfer &&
                                  is_host(copy_.to.pointer.memory) != is_host(copy_.from.pointer.memory);
  read_after();
  // The pool must be done with the program's memory before the program can change it.
  if (source_ != nullptr) source_->release_memory(stream_);
  if (after_ != nullptr) after_->release_memory(stream_);
  const bool blocking = !context_.asynchronous && (direction_of(copy_) != Direction::on_device ||
                                                   has_managed_end(copy_) || context_.waits_for_peer_copy);
  fence(blocking && !skip_reason_ && copy_.shape.bytes() <= chunk_size && stream_falls_idle(context_.stream));
  if (skip_reason_) return;
  if (source_methods_.immediate() || destination_methods_.immediate())
    take_sample(source_methods_.immediate() ? copy_.from : copy_.to);

  result_.source_at_call = context_.asynchronous && copy_.from.pointer.memory == Memory::pinned &&
                           source_methods_.immediate() && !destination_methods_.immediate();
  if (context_.asynchronous) {
    const bool pageable = is_pageable(copy_.to.pointer.memory) || is_pageable(copy_.from.pointer.memory);
    maybe_raced_ = context_.may_stage_late ? pageable || on_host : may_be_queued;
  } else if (blocking && late_digest_ == nullptr) {
    await();
  }
}

void Verification::fence(bool stream_idle) {
  for (auto* task : {&source_, &before_, &after_}) {
    if (*task == nullptr || (*task)->fence(stream_, stream_idle)) continue;
    task->reset();
    skip_reason_ = skip_reason_.value_or(Verdict::no_resources);
  }
}

void Verification::await() {
  const Clock::time_point start = Clock::now();
  const Clock::time_point deadline = start + timeout_for(copy_, context_.hazards.stream_busy);
  for (Clock::time_point now = start; !ready(); now = Clock::now()) {
    if (now > deadline) {
      maybe_raced_ = copy_.to.pointer.memory == Memory::managed ||
                     is_host(copy_.to.pointer.memory) != destination_methods_.immediate();
      return;
    }
    if (now - start > std::chrono::microseconds(200)) std::this_thread::yield();
  }
  if (!is_abandoned() && first_difference(source_->parts(), after_->parts(), copy_.shape.bytes())) locate_mismatch();
}

// The program is still inside its call, so both ends are as the copy left them.
void Verification::locate_mismatch() {
  if (source_methods_.immediate()) result_.source_later = fold(host_digest(copy_.from, copy_.shape));
  const auto within = first_difference(source_->parts(), after_->parts(), copy_.shape.bytes());
  const Driver* api = driver();
  if (api == nullptr || !within) return;
  if (const auto offset = find_difference(*api, copy_, raw(within->begin), context_.stream)) {
    result_.first_bad = Range{Address{*offset}, 1};
  } else {
    maybe_raced_ = true;
  }
}

void Verification::take_sample(const Endpoint& end) {
  const Range head{end.address, std::min<Bytes>(copy_.shape.width, CopyStats::sample_limit)};
  if (!context_.keep_sample || !platform::is_readable(head)) return;
  const auto* bytes = as_pointer<const std::uint8_t*>(head.begin);
  result_.sample.assign(bytes, bytes + head.size);
}

bool Verification::ready() const {
  const auto is_in = [](const Task& task) { return task == nullptr || task->ready(); };
  return is_in(after_) && is_in(source_) && is_in(before_);
}

bool Verification::is_abandoned() const { return source_->abandoned() || after_->abandoned(); }

void Verification::finish(Complete complete) {
  result_.copy_id = copy_.copy_id;
  result_.skip_reason = skip_reason_ || ready() ? skip_reason_ : Verdict::unfinished;
  if (!result_.skip_reason && is_abandoned()) result_.skip_reason = Verdict::busy;
  if (!result_.skip_reason) {
    result_.before = context_.before;
    if (before_ != nullptr && !before_->abandoned()) {
      result_.before = fold(before_->parts());
      result_.unmoved = unmoved_bytes(source_->parts(), before_->parts(), after_->parts(), copy_.shape.bytes());
    }
    compare_ends(result_, source_->parts(), after_->parts(), copy_.from, copy_.shape);
    if (result_.source != result_.after && maybe_raced_) result_.skip_reason = Verdict::raced;
    if (result_.source == result_.after && result_.sample.empty() && is_host(copy_.to.pointer.memory))
      take_sample(copy_.to);
  }
  complete(result_);
}

}  // namespace cuaudit::probe
