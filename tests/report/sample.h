// A record with something for every part of every format: a refused launch and the download that shows it.
#pragma once

#include "tests/report/records.h"

namespace cuaudit::report {

inline void add_sample_buffer(RecordBuilder& run, SiteId launch, SiteId download) {
  constexpr Bytes size = 4U << 20U;
  const SiteId upload = run.add_site(38);
  run.record.buffers[BufferId{1}] = {
      .id = BufferId{1},
      .range = {Address{0x7000}, size},
      .memory = Memory::device,
      .step_count = 4,
      .steps = {Step{Action::allocated, {}, run.add_site(35), 0, {}, 1}, Step{Action::uploaded, {}, upload, 1, {}, 1},
                Step{Action::kernel_refused, {}, launch, 2, KernelId{1}, 1},
                Step{Action::downloaded, {}, download, 1, {}, 1}}};
  run.record.kernels = {"scale(float*, int)"};
  for (const auto& [site, direction] : {std::pair{upload, Direction::upload}, {download, Direction::download}}) {
    run.record.copies.push_back({0, site, direction, 3, {1, 2, 0xff}, Digest{0xabc}, size, size, {1}});
  }
  run.record.totals = {.calls = 5, .launches = 1, .refused_launches = 1, .peak_device_bytes = size};
  run.record.memory = {.sample_count = 5, .samples = {size / 2, size, size, size, 0}};
}

inline RecordBuilder sample_run() {
  RecordBuilder run;
  const FindingId launch = run.fail(Rule::failed_launch, StatusUse::unknown);
  Finding& refused = run.at(launch);
  refused.failure->chevrons = true;
  refused.kernel = "scale(float*, int)";
  refused.failure->status = Status::invalid_value;
  refused.facts = facts::LaunchRefused{{.grid = {512}, .block = {2048}}, {.threads = 1024}};
  refused.buffer = BufferId{1};
  run.site(launch).location.line = 41;
  run.site(launch).source = "  scale<<<blocks, 2048>>>(d_image, n);";

  const FindingId stale = run.raise(Rule::stale_result, launch);
  run.at(stale).facts = facts::StaleResult{Action::uploaded};
  run.site(stale).location.line = 44;
  add_sample_buffer(run, run.at(launch).site, run.at(stale).site);
  run.record.process.gpu = "NVIDIA H100";
  run.record.process.runtime = "13.0 (static)";
  return run;
}

// Puts `text` wherever a user's text can reach a report.
inline RecordBuilder run_with_text(const std::string& text) {
  RecordBuilder run = sample_run();
  run.raise(Rule::leak);
  for (Finding& finding : run.record.findings) {
    finding.kernel = text;
    finding.facts = facts::Worded{text, {{text, finding.site}}, text};
    finding.injected = true;
  }
  for (auto& [id, site] : run.record.sites) {
    site.source = site.location.file = site.location.function = site.location.module = text;
    site.callers = {site.location};
  }
  run.record.process = {text, 7, 0, text, text, text, {text}};
  run.record.kernels = {text};
  run.record.open_calls = {{text, SiteId{1}}};
  return run;
}

}  // namespace cuaudit::report
