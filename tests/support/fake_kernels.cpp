#include "tests/support/fake_kernels.h"

#include "tests/support/host_kernels.h"

namespace cuaudit::test {
namespace {

using namespace probe;  // NOLINT(google-build-using-namespace)

Slot& slot_at(const Signal& signal, std::uint32_t index) { return as_pointer<Slot*>(Address{signal.slots})[index]; }

// `work` is told whether it may use the program's memory.
template <class Arguments, class Work>
std::function<void()> behind_gate(const void* argument, Work work) {
  return [arguments = *static_cast<const Arguments*>(argument), work] {
    const Signal& signal = arguments.signal;
    if (signal.gate == no_gate) return work(arguments, true);
    Slot& gate = slot_at(signal, signal.gate);
    work(arguments, __atomic_load_n(&gate.abandoned, __ATOMIC_SEQ_CST) == 0);
    __atomic_store_n(&gate.gate, signal.value, __ATOMIC_SEQ_CST);
    __atomic_store_n(&gate.done, 1, __ATOMIC_SEQ_CST);
  };
}

}  // namespace

std::function<void()> fake_kernel(std::string_view name, unsigned grid_x, unsigned grid_y, const void* argument) {
  if (name == "cuaudit_digest") {
    return behind_gate<DigestArguments>(argument, [=](const DigestArguments& it, bool may_read) {
      for (const DeviceJob& job : std::span(it.jobs).first(grid_y)) {
        Slot& slot = slot_at(it.signal, job.slot);
        slot.parts = may_read ? digest_on_host(job) : Parts{};
        __atomic_store_n(&slot.done, 1, __ATOMIC_SEQ_CST);
      }
    });
  }
  if (name == "cuaudit_digest_table") {
    return behind_gate<TableArguments>(argument, [=](const TableArguments& it, bool may_read) {
      for (TableRow& row : std::span(as_pointer<TableRow*>(Address{it.rows}), may_read ? grid_x : 0))
        row.parts = digest_on_host({row.address, row.bytes, row.bytes, 1, 0, 0, 0});
    });
  }
  if (name == "cuaudit_summary") {
    return behind_gate<SummaryArguments>(argument, [=](const SummaryArguments& it, bool may_read) {
      for (unsigned job = 0; job < grid_y; job++) {
        Tally& result = as_pointer<Tally*>(Address{it.results})[job];
        if (may_read) result = tally_on_host(it.jobs[job]);
        __atomic_store_n(&result.words[word::done], 1, __ATOMIC_SEQ_CST);
      }
    });
  }
  return behind_gate<PoisonJob>(argument, [](const PoisonJob& job, bool may_write) {
    if (may_write) poison_on_host(job);
  });
}

}  // namespace cuaudit::test
