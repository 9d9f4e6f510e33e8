#include "core/state/counters.h"

#include <algorithm>

namespace cuaudit::state {

void Counters::count_fault(std::uint64_t not_started, std::uint64_t undecided) {
  totals_.launches_after_fault += not_started;
  totals_.undecided_launches += undecided;
}

void Counters::count_trace(bool of_new_kernel) {
  totals_.traced_launches++;
  totals_.traced_kernels += of_new_kernel ? 1 : 0;
  sink_.put(totals_);
}

void Counters::count_call(const Call& call, bool ran) {
  totals_.calls++;
  if (is_launch(call.operation)) {
    totals_.launches++;
    if (!ran) totals_.refused_launches++;
  }
  if (std::holds_alternative<Allocate>(call.operation) && call.succeeded()) totals_.allocations++;
  sink_.put(totals_);
}

void Counters::allocated(Bytes bytes, Tick now) { sample(plus(in_use_, bytes), now); }

void Counters::freed(Bytes bytes, Tick now) { sample(in_use_ - std::min(in_use_, bytes), now); }

void Counters::sample(Bytes in_use, Tick now) {
  auto& samples = curve_.samples;
  while (now / curve_.stride >= samples.size()) {
    for (std::size_t i = 0; i < samples.size() / 2; i++) samples[i] = std::max(samples[2 * i], samples[2 * i + 1]);
    std::fill(samples.begin() + samples.size() / 2, samples.end(), 0);
    curve_.sample_count = (curve_.sample_count + 1) / 2;
    curve_.stride *= 2;
  }
  const std::size_t index = now / curve_.stride;
  while (curve_.sample_count <= index) samples[curve_.sample_count++] = in_use_;
  if (now % curve_.stride == 0) samples[index] = 0;
  samples[index] = std::max(samples[index], in_use);
  in_use_ = in_use;
  totals_.peak_device_bytes = std::max(totals_.peak_device_bytes, in_use);
  sink_.put(curve_);
  sink_.put(totals_);
}

std::uint32_t Counters::open_copy(SiteId site, Direction direction, Bytes bytes) {
  const auto [entry, fresh] = indices_.try_emplace({site, direction}, copies_.size());
  if (fresh) copies_.push_back({.index = entry->second, .site = site, .direction = direction});
  CopyStats& stats = copies_[entry->second];
  stats.bytes = plus(stats.bytes, bytes);
  stats.copies[raw(Verdict::unfinished)]++;
  sink_.put(stats);
  return stats.index;
}

void Counters::count_captured_copies(SiteId site, Direction direction, std::uint64_t copies, Bytes bytes) {
  CopyStats& stats = copies_[open_copy(site, direction, bytes)];
  stats.copies[raw(Verdict::unfinished)]--;
  stats.copies[raw(Verdict::captured)] += copies;
  sink_.put(stats);
}

void Counters::close_copy(std::uint32_t index, Bytes bytes, Verdict verdict, const Completion& evidence) {
  CopyStats& stats = copies_[index];
  stats.copies[raw(Verdict::unfinished)]--;
  stats.copies[raw(verdict)]++;
  if (verdict == Verdict::verified) {
    stats.verified_bytes += bytes;
    stats.digest = evidence.after.value_or(Digest{});
    stats.sample_size = static_cast<std::uint8_t>(std::min(evidence.sample.size(), stats.sample.size()));
    std::copy_n(evidence.sample.begin(), stats.sample_size, stats.sample.begin());
  }
  sink_.put(stats);
}

void Counters::set_values(std::uint32_t index, Element element, const Copy* copy) {
  CopyValues values{index, element};
  if (copy != nullptr && copy->statistics) values = {index, element, copy->shape.bytes(), *copy->statistics};
  sink_.put(values);
}

}  // namespace cuaudit::state
