// The arithmetic of cuaudit's kernels, run on the host. It proves nothing about a GPU.
#pragma once

#include <algorithm>

#include "core/probe/digest/digest_lanes.h"
#include "core/probe/summary/jobs.h"
#include "core/probe/summary/moments.h"

namespace cuaudit::test {

inline void poison_on_host(const probe::PoisonJob& job) {
  for (std::uint64_t address = job.first; address < job.last; address += probe::unit_size)
    *as_pointer<std::uint64_t*>(Address{address}) = probe::new_unit(job, address);
}

inline void poison_new(Range buffer, Bytes padding) {
  poison_on_host({raw(buffer.begin), raw(buffer.end()) + padding, raw(buffer.begin), raw(buffer.end())});
}

inline probe::Parts digest_on_host(const probe::DeviceJob& job) {
  using namespace probe;  // NOLINT(google-build-using-namespace)
  static constexpr Keys keys = make_keys();
  Parts parts;
  for (std::uint64_t chunk = 0; chunk < chunks_in(job.bytes); chunk++) {
    std::uint64_t shares = 0;
    for (unsigned lane = 0; lane < lanes_per_chunk; lane++) shares += lane_share(keys, lane, job, chunk);
    parts.sums[part_of(chunk, chunks_in(job.bytes))] += weighted(chunk_hash(shares), chunk);
  }
  return parts;
}

inline probe::Tally tally_on_host(const probe::SummaryJob& job) {
  using namespace probe;  // NOLINT(google-build-using-namespace)
  Tally tally{};
  for (unsigned part = 0; part < job.blocks / job.blocks_per_part; part++) {
    Counts counts{};
    Moments moments{};
    const std::uint64_t begin = job.contents.begin / 16 * 16 + part * job.part_size;
    for (std::uint64_t at = begin; at < std::min(begin + job.part_size, job.contents.end); at += unit_size) {
      with_element(job.element, [&](auto constant) {
        if (at % 16 == 0)
          count_pair<decltype(constant)::element>(counts, job.contents, at, unit_at(at), unit_at(at + unit_size));
        add_moments<decltype(constant)::element>(moments, job.contents, at, unit_at(at));
      });
    }
    if (part == 0) {
      count_zone<word::rear_hash, word::rear_begin, word::rear_end>(counts, job.rear, 0, 1);
      count_zone<word::front_hash, word::front_begin, word::front_end>(counts, job.front, 0, 1);
    }
    mark_part(tally, counts, part);
    for (unsigned index = word::finite; index < word::count; index++)
      tally.words[index] = combined(index, tally.words[index], moments.words[index - word::finite]);
    for (unsigned index = 0; index < word::unset_parts; index++) {
      std::uint64_t& kept = tally.words[index];
      kept = index < word::first_unset ? kept + counts.words[index] : std::max(kept, counts.words[index]);
    }
  }
  take_samples(tally);
  return tally;
}

inline ScanResult read_on_host(const ScanRequest& scan) {
  const probe::SummaryJob job = probe::job_for(scan, true);
  return probe::scan_result_of(job, tally_on_host(job));
}

}  // namespace cuaudit::test
