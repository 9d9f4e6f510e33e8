#include "core/rules/engine/replay.h"

#include <algorithm>

#include "core/rules/engine/auditor.h"

namespace cuaudit::rules {
namespace {

template <class Item>
Item& grown_to(std::vector<Item>& items, std::size_t index) {
  if (index >= items.size()) items.resize(index + 1);
  return items[index];
}

class MemorySink final : public RecordSink {
 public:
  explicit MemorySink(ProcessRecord& record) : record_(record) {}

  void put(const Finding& finding) override { grown_to(record_.findings, raw(finding.id) - 1) = finding; }
  void put_count(FindingId finding, std::uint64_t count) override {
    record_.findings.at(raw(finding) - 1).count = count;
  }
  void put_last_failure(FindingId finding) override { record_.last_failure = finding; }
  void add_kernel(std::string_view name) override { record_.kernels.emplace_back(name); }
  void put(const RunningLaunches& running) override { record_.running = running; }
  void put(const CopyStats& stats) override { grown_to(record_.copies, stats.index) = stats; }
  void put(const CopyValues& values) override { record_.values[values.index] = values; }
  void put(const KernelLaunches& launches) override { record_.launches[launches.kernel] = launches.count; }
  void put(const BufferHistory& history) override { record_.buffers[history.id] = history; }
  void put(const MemoryCurve& curve) override { record_.memory = curve; }
  void put(const Totals& totals) override { record_.totals = totals; }
  void add(const Unchecked& unchecked) override {
    const auto same = std::ranges::find_if(record_.unchecked, [&](const Unchecked& each) {
      return each.omission == unchecked.omission && each.reason == unchecked.reason;
    });
    if (same == record_.unchecked.end()) return record_.unchecked.push_back(unchecked);
    same->count = plus(same->count, unchecked.count);
  }
  void withdraw(const Unchecked& unchecked) override {
    for (Unchecked& each : record_.unchecked) {
      if (each.omission == unchecked.omission && each.reason == unchecked.reason) each.count -= unchecked.count;
    }
    std::erase_if(record_.unchecked, [](const Unchecked& each) { return each.count == 0; });
  }

 private:
  ProcessRecord& record_;
};

}  // namespace

struct Replay::Parts {
  Parts(ProcessRecord& record, std::vector<MadeCheck> checks) : sink(record), auditor(sink, std::move(checks)) {}

  MemorySink sink;
  Auditor auditor;
};

Replay::Replay(ProcessRecord& record) : parts_(std::make_unique<Parts>(record, checks_of_all_rules())) {}

Replay::Replay(ProcessRecord& record, std::unique_ptr<Check> check) {
  std::vector<MadeCheck> checks;
  checks.push_back({std::move(check), true, true});
  parts_ = std::make_unique<Parts>(record, std::move(checks));
}

Replay::~Replay() = default;

const state::State& Replay::state() const { return parts_->auditor.state(); }

void Replay::feed(const Event& event) { parts_->auditor.feed(event); }

}  // namespace cuaudit::rules
