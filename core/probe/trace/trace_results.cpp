#include "core/probe/trace/trace_results.h"

#include <algorithm>
#include <set>

#include "core/probe/trace/strays.h"
#include "core/trace/races.h"
#include "core/trace/shared_reads.h"

namespace cuaudit::probe {
namespace {

using trace::Record;
using trace::Step;

// Of each list in the event.
constexpr std::size_t offences_kept = 8;
constexpr std::size_t extents_kept = 256;

template <class Item>
bool cut(std::vector<Item>& items, std::size_t limit) {
  const bool is_longer = items.size() > limit;
  if (is_longer) items.resize(limit);
  return is_longer;
}

// A kernel that stores all the poison that it loads only copies it, as with the padding of a struct.
std::vector<UnwrittenRead> poison_reads(std::span<const InstructionUse> uses, const RawTrace& raw_trace,
                                        const trace::Code& code, SiteOfInstruction site_of) {
  std::vector<UnwrittenRead> reads;
  Bytes loaded = 0;
  for (const InstructionUse& use : uses) {
    // One word in 2^32 of random data equals the poison.
    if (use.poisoned <= use.count >> 26U || code.is_exchange(use.first.instruction)) continue;
    loaded += use.poisoned * use.first.size;
    reads.push_back({access_of(use.first_poisoned, site_of), use.poisoned});
  }
  return loaded > raw_trace.control->poison_stored ? reads : std::vector<UnwrittenRead>();
}

// Without the accesses outside buffers, which are faults of their own, and the records that a fault cut off.
std::vector<Record> records_to_search(const RawTrace& raw_trace, std::span<const StrayAccess> strays) {
  std::vector<Record> records;
  records.reserve(raw_trace.records.size());
  std::ranges::copy_if(raw_trace.records, std::back_inserter(records), [&](const Record& record) {
    if (record.step > Step::async_write) return true;
    return record.size != 0 && (record.shared || std::ranges::none_of(strays, [&](const StrayAccess& each) {
                                  return each.range.contains(Address{record.address});
                                }));
  });
  return records;
}

RacingPair pair_of(const trace::Race& race, SiteOfInstruction site_of) {
  const bool first_writes = race.first.step == Step::write || race.second.step == Step::read;
  return {race.kind, race.doubt, access_of(first_writes ? race.first : race.second, site_of),
          access_of(first_writes ? race.second : race.first, site_of),
          race.kind == RaceKind::lost_update ? site_of(race.first_read) : SiteId::none};
}

void add_fault(KernelTrace& results, const RawTrace& raw_trace, const Strays& strays, SiteOfInstruction site_of) {
  results.faulted = true;
  if (const Record* access = strays.faulting_access()) results.fault = access_of(*access, site_of);
  std::set<std::uint32_t> instructions;
  for (const Offence& offence : raw_trace.offences) {
    if (offence.number != 0 && offence.is_poison != 0 && instructions.insert(offence.access.instruction).second)
      results.unwritten_reads.push_back({access_of(offence.access, site_of)});
  }
}

}  // namespace

KernelTrace results_of(const RawTrace& raw_trace, const Launch& launch, std::span<const state::TracedRegion> regions,
                       const trace::Code& code, SiteOfInstruction site_of) {
  KernelTrace results;
  const Strays strays(regions, raw_trace);
  if (raw_trace.control == nullptr) {
    add_fault(results, raw_trace, strays, site_of);
  } else {
    const std::vector<InstructionUse> uses = merge_uses(raw_trace.uses);
    results.shared_size = raw_trace.control->shared_size;
    results.footprint = footprint_of(uses, raw_trace, launch, site_of);
    results.whole = !cut(results.footprint, extents_kept) && raw_trace.control->uses_lost == 0 &&
                    raw_trace.control->copies_unseen == 0;
    results.strays = strays.find(uses, site_of);
    results.unwritten_reads = poison_reads(uses, raw_trace, code, site_of);
    for (const InstructionUse& use : uses) {
      const std::uint32_t instruction = use.first.instruction;
      results.has_other_accesses |= !is_region(use.place);
      results.may_signal = results.may_signal || code.is_strong(instruction) || code.is_near_fence(instruction);
    }
  }
  if (!launch.in_library) {
    const std::vector<Record> records = records_to_search(raw_trace, results.strays);
    const trace::UnwrittenSharedReads unwritten = trace::find_unwritten_shared_reads(records);
    for (const Record& read : unwritten.reads)
      results.unwritten_reads.push_back(
          {.first = access_of(read, site_of), .only_stored_back = !unwritten.may_be_used && !results.faulted});
    for (const trace::Race& race : results.faulted ? std::vector<trace::Race>() : trace::find_races(records, code))
      results.races.push_back(pair_of(race, site_of));
  }
  cut(results.strays, offences_kept);
  cut(results.unwritten_reads, offences_kept);
  return results;
}

}  // namespace cuaudit::probe
