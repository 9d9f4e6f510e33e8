// A ledger with something for every part of every format: a refused launch and the download that shows it.
#pragma once

#include "report/ledgers.h"

namespace cuaudit::report {

inline void add_sample_buffer(Scene& scene, SiteId launch, SiteId download) {
  constexpr Bytes size = 4U << 20U;
  const SiteId upload = scene.add_site(38);
  scene.ledger.buffers[BufferId{1}] = {
      .id = BufferId{1},
      .range = {Address{0x7000}, size},
      .memory = Memory::device,
      .step_count = 4,
      .steps = {Step{Action::allocated, {}, scene.add_site(35), 0, 1}, Step{Action::uploaded, {}, upload, 1, 1},
                Step{Action::kernel_refused, {}, launch, 2, 1}, Step{Action::downloaded, {}, download, 1, 1}}};
  for (const auto& [site, direction] : {std::pair{upload, Direction::upload}, {download, Direction::download}}) {
    scene.ledger.copies.push_back({0, site, direction, 3, {1, 2, 0xff}, Digest{0xabc}, size, size, {1}});
  }
  scene.ledger.totals = {.calls = 5, .launches = 1, .refused_launches = 1, .peak_device_bytes = size};
  scene.ledger.memory = {.sample_count = 5, .samples = {size / 2, size, size, size, 0}};
}

inline Scene sample_scene() {
  Scene scene;
  const FindingId launch = scene.fail(Rule::failed_launch, StatusUse::unknown);
  Finding& refused = scene.at(launch);
  refused.failure->chevrons = true;
  refused.kernel = "scale(float*, int)";
  refused.message = "kernel `scale(float*, int)` never ran";
  refused.details = {{"a block of 2048 threads exceeds this GPU's limit of 1024 (cudaErrorInvalidValue)"}};
  refused.help = "use at most 1024 threads a block, and test cudaGetLastError() after the launch";
  refused.buffer = BufferId{1};
  scene.site(launch).location.line = 41;
  scene.site(launch).source = "  scale<<<blocks, 2048>>>(d_image, n);";

  const FindingId stale = scene.raise(Rule::stale_result, launch);
  scene.at(stale).message = "the download returned the bytes that were uploaded";
  scene.site(stale).location.line = 44;
  add_sample_buffer(scene, scene.at(launch).site, scene.at(stale).site);
  scene.ledger.process.gpu = "NVIDIA H100";
  scene.ledger.process.runtime = "13.0 (static)";
  return scene;
}

// Puts `text` wherever a user's text can reach a report.
inline Scene scene_with_text(const std::string& text) {
  Scene scene = sample_scene();
  scene.raise(Rule::leak);
  for (Finding& finding : scene.ledger.findings) {
    finding.message = finding.kernel = finding.help = text;
    finding.details = {{text, finding.site}};
    finding.injected = true;
  }
  for (auto& [id, site] : scene.ledger.sites) {
    site.source = site.location.file = site.location.function = site.location.module = text;
    site.callers = {site.location};
  }
  scene.ledger.process = {text, 7, 0, text, text, text, {text}};
  scene.ledger.open_calls = {{text, SiteId{1}}};
  return scene;
}

}  // namespace cuaudit::report
