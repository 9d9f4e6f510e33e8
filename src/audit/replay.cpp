#include "audit/replay.h"

#include "audit/auditor.h"

namespace cuaudit::audit {
namespace {

template <class Item>
Item& grown_to(std::vector<Item>& items, std::size_t index) {
  if (index >= items.size()) items.resize(index + 1);
  return items[index];
}

class MemorySink final : public LedgerSink {
 public:
  explicit MemorySink(Ledger& ledger) : ledger_(ledger) {}

  void put(const Finding& finding) override { grown_to(ledger_.findings, raw(finding.id) - 1) = finding; }
  void put_count(FindingId finding, std::uint64_t count) override {
    ledger_.findings.at(raw(finding) - 1).count = count;
  }
  void put(const CopyTally& tally) override { grown_to(ledger_.copies, tally.index) = tally; }
  void put(const BufferStory& story) override { ledger_.buffers[story.id] = story; }
  void put(const MemoryCurve& curve) override { ledger_.memory = curve; }
  void put(const Totals& totals) override { ledger_.totals = totals; }

 private:
  Ledger& ledger_;
};

}  // namespace

struct Replay::Parts {
  explicit Parts(Ledger& ledger) : sink(ledger), auditor(sink) {}

  MemorySink sink;
  Auditor auditor;
};

Replay::Replay(Ledger& ledger) : parts_(std::make_unique<Parts>(ledger)) {}

Replay::~Replay() = default;

void Replay::feed(const Event& event) { parts_->auditor.feed(event); }

}  // namespace cuaudit::audit
