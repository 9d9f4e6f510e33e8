#include "core/probe/summary/jobs.h"

#include <algorithm>
#include <cmath>

#include "core/platform/held_exceptions.h"
#include "core/probe/summary/moments.h"

namespace cuaudit::probe {
namespace {

constexpr Bytes smallest_part = 16;
constexpr Bytes bytes_per_block = 32768;
constexpr Bytes most_blocks_per_part = 32;

constexpr std::uint64_t divided_up(std::uint64_t count, std::uint64_t by) { return (count + by - 1) / by; }

Span span_of(Range range) { return range.size == 0 ? Span{} : Span{raw(range.begin), raw(range.end())}; }

void add_statistics(Summary& summary, const SummaryJob& job, const Tally& tally) {
  const auto& words = tally.words;
  summary.addresses = words[word::addresses];
  if (job.element == Element::unknown) return;
  const platform::HeldExceptions held;
  const std::uint64_t finite = words[word::finite];
  const std::uint64_t set = (job.contents.end - job.contents.begin - summary.unset.count) / width_of(job.element);
  const std::uint64_t nans = is_floating(job.element) ? summary.nans.count + summary.stored_nans +
                                                            summary.from_poison.count + summary.from_redzone.count
                                                      : 0;
  summary.statistics = {
      .count = set, .zeros = words[word::zeros], .nans = nans, .infinities = set - std::min(set, finite + nans)};
  if (finite == 0) return;
  summary.statistics.minimum = 0 - from_ordered(words[word::minimum]);
  summary.statistics.maximum = from_ordered(words[word::maximum]);
  summary.statistics.mean = same_bits<double>(words[word::sum]) / static_cast<double>(finite);
  summary.norm = std::sqrt(same_bits<double>(words[word::squares]));
  summary.projection = same_bits<double>(words[word::projection]);
}

Summary summary_of(const SummaryJob& job, const Tally& tally) {
  const auto& words = tally.words;
  const auto offset = [&](unsigned first) { return words[first] == 0 ? 0 : ~words[first] - job.contents.begin; };
  Summary summary{.unset_parts = static_cast<std::uint32_t>(words[word::unset_parts]),
                  .set_parts = static_cast<std::uint32_t>(words[word::set_parts]),
                  .nan_parts = static_cast<std::uint32_t>(words[word::nan_parts]),
                  .part_size = job.part_size,
                  .unset = {words[word::unset_bytes], offset(word::first_unset)},
                  .unset_runs = words[word::unset_runs],
                  .set_begin = offset(word::set_begin),
                  .set_end = words[word::set_end] == 0 ? 0 : words[word::set_end] - job.contents.begin,
                  .nans = {words[word::nans], offset(word::first_nan)},
                  .stored_nans = words[word::stored_nans],
                  .infinities = {words[word::infinities], offset(word::first_infinity)},
                  .from_poison = {words[word::poisons], offset(word::first_poison)},
                  .from_redzone = {words[word::redzones], offset(word::first_redzone)}};
  for (unsigned part = 0; part < job.blocks / job.blocks_per_part; part++)
    summary.parts.push_back(static_cast<std::uint32_t>(words[word::parts + part]));
  if (job.statistics) add_statistics(summary, job, tally);
  return summary;
}

Zone zone_of(Span span, std::uint64_t hash, std::uint64_t begin, std::uint64_t end, std::uint64_t unit) {
  return end == 0 ? Zone{Digest{hash}} : Zone{Digest{hash}, ~begin - span.begin, end - span.begin, unit};
}

}  // namespace

SummaryJob job_for(const ScanRequest& scan, bool with_statistics) {
  SummaryJob job{span_of(scan.contents), span_of(scan.rear), span_of(scan.front), 0, 1, 1,
                 scan.element,           with_statistics};
  if (scan.contents.size == 0) return job;
  const Bytes read = scan.contents.size + raw(scan.contents.begin) % (2 * unit_size);
  job.part_size = divided_up(read, summary_parts * smallest_part) * smallest_part;
  job.blocks_per_part =
      static_cast<unsigned>(std::min(divided_up(job.part_size, bytes_per_block), most_blocks_per_part));
  job.blocks = static_cast<unsigned>(divided_up(read, job.part_size)) * job.blocks_per_part;
  return job;
}

ScanResult scan_result_of(const SummaryJob& job, const Tally& tally) {
  const auto& words = tally.words;
  ScanResult scan_result{.rear = zone_of(job.rear, words[word::rear_hash], words[word::rear_begin],
                                         words[word::rear_end], words[word::rear_unit]),
                         .front = zone_of(job.front, words[word::front_hash], words[word::front_begin],
                                          words[word::front_end], words[word::front_unit])};
  if (job.contents.end != 0) scan_result.contents = summary_of(job, tally);
  return scan_result;
}

}  // namespace cuaudit::probe
