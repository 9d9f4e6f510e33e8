// What the version-1 files in corpus/ hold. Those files never change, so a new field gets a sample of its own.
#pragma once

#include <fstream>
#include <sstream>

#include "core/journal/event_log.h"
#include "core/journal/log_file.h"
#include "core/journal/writer.h"

namespace cuaudit::test {

inline ProcessRecord sample_record() {
  const SiteId first{1};
  const SiteId second{2};
  ProcessRecord record{.process = {"node", 42, 3, "./app", "NVIDIA H100", "13.0 (static)", {"CUPTI was not found"}},
                       .exited = true,
                       .totals = {9, 2, 1, 3, 4096},
                       .memory = {2, 3, {1024, 4096, 0}}};
  record.modules = {{"/opt/app", "00ff"}, {"/opt/lib ü.so", ""}};
  record.stacks = {{first, {"cudaMemcpy", false, {{0, 0x1234}, {1, 0x10}}}}, {second, {"cuMemFree", true, {{1, 7}}}}};
  const Frame frame{"/opt/app", 0x1234, "run()", "main.cu", 41};
  record.sites = {{first, {frame, {frame}, "  copy(\"a\");", "00ff", "scale(float*)", StatusUse::ignored, true}}};
  record.open_calls = {{"cuMemFree", second}};
  record.findings = {{.id = FindingId{1},
                      .rule = Rule::failed_launch,
                      .level = Level::error,
                      .site = first,
                      .facts = facts::Worded{"never ran", {{"too many threads", second}}, "use fewer"},
                      .kernel = "scale(float*)",
                      .stub = second,
                      .buffer = BufferId{5},
                      .failure = Failure{"cudaLaunchKernel", Status::invalid_configuration, true, true, {second}},
                      .provisional = true,
                      .injected = true,
                      .count = 7},
                     {.id = FindingId{2}, .rule = Rule::leak, .facts = facts::Worded{"withdrawn"}}};
  record.copies = {{0, first, Direction::download, 2, {0xAB, 0xCD}, Digest{UINT64_MAX}, 300, 200, {2, 0, 1}}};
  const Step step{Action::uploaded, Verdict::raced, first, 1, KernelId::none, 2, 3, 4, 5, 6};
  record.buffers[BufferId{5}] = {BufferId{5}, {Address{0x7000}, 4096}, Memory::managed, 1, 8, {step}};
  return record;
}

// The sample as it is read from a file of version 1 or 2, where an omission is a notice.
inline ProcessRecord migrated_sample() {
  ProcessRecord record = sample_record();
  record.unchecked = {{Omission::unseen_calls, record.process.notices.at(0)}};
  record.process.notices.clear();
  return record;
}

inline std::vector<Operation> sample_operations() {
  const Range block{Address{0x7F0000000000}, 4096};
  const PointerInfo place{Memory::device, block, 1};
  const Endpoint device{DeclaredKind::device, block.begin, 64, 256, {1, 2, 3}, place};
  const Endpoint host{DeclaredKind::host, Address{0x5000}, 32, 128, {}, {Memory::stack}, place};
  const Copy copy{device, host, {32, 4, 2}, true, CopyId{1}, {{8, Address{0x6000}, Memory::heap}}, true};
  const Fill fill{device, {16}, -300, 4};
  const Launch launch{"scale(float*)",
                      {2, 3, 4},
                      {2048, 1, 1},
                      48,
                      true,
                      Address{0x401000},
                      SiteId{2},
                      true,
                      {{1, Passing::pointer, 4, raw(block.begin), "float*", Memory::device, 1}},
                      true,
                      LaunchLimits{1024, 512, {1024, 1024, 64}, {INT32_MAX, 65535, 65535}, 49152, 232448, 90}};
  return {Other{},
          Allocate{AllocationKind::device, block, Address{0x5000}, 64, 32, true},
          copy,
          CopyBatch{{Copy{host, device, {8}, false, CopyId{2}}}},
          fill,
          launch,
          GraphBuild{Handle{0x10}, {copy}, {fill}, {launch}, {block}, true},
          GraphLaunch{Handle{0x10}, CopyId{3}},
          GraphDestroy{Handle{0x10}},
          Order{Ordering::record_event, Handle{0x20}},
          EnablePeer{},
          ReadLastError{true},
          Export{block.begin},
          Release{AllocationKind::device, block, place},
          Unload{},
          Reset{Handle{0x30}, 1}};
}

inline std::vector<Event> sample_events() {
  std::vector<Event> events{Conditions{.sees_driver = true, .forked = true},
                            DriverAttempt{SiteId{1}, "no \"driver\"\n"}};
  Call call{Api::api_cudaMemcpy, 0, 2, SiteId{1}, Handle{0x30}, 1, Handle{0x40}};
  for (const Operation& operation : sample_operations()) {
    call.operation = operation;
    events.emplace_back(call);
    call.entered++;
  }
  events.emplace_back(Completion{
      CopyId{1}, Verdict::raced, Digest{UINT64_MAX}, Digest{}, Digest{3}, true, Digest{4}, Range{{}, 1}, {0, 255}});
  events.emplace_back(Overrun{{.api = Api::api_cudaMalloc,
                               .status = Status::invalid_value,
                               .reason = "why",
                               .injected = true,
                               .operation = Copy{}}});
  return events;
}

inline std::string contents_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

inline void write_record(journal::Writer& writer, const ProcessRecord& record) {
  writer.put(record.process);
  for (const Module& module : record.modules) writer.add(module);
  for (const auto& [site, stack] : record.stacks) writer.add(stack);
  for (const Finding& finding : record.findings) writer.put(finding);
  for (const CopyStats& stats : record.copies) writer.put(stats);
  for (const auto& [id, history] : record.buffers) writer.put(history);
  for (const OpenCall& call : record.open_calls) writer.set_open_call(raw(call.site), call.site);
  writer.put(record.totals);
  writer.put(record.memory);
  if (record.exited) writer.mark_exited(record.exit_status);
}

// The finished log of one process, made by way of a file of events in `folder`.
inline std::string log_of(const std::vector<Event>& events, const std::filesystem::path& folder) {
  const std::filesystem::path journal = folder / "process.journal";
  journal::EventLog log(journal);
  for (const Event& event : events) log.write(event);
  std::ostringstream out;
  journal::write_log_header(out, 1, std::nullopt);
  journal::write_log_process(out, journal, sample_record());
  journal::remove_events(journal);
  return out.str();
}

}  // namespace cuaudit::test
