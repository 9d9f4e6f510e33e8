#include "core/probe/verify/copy_table.h"

#include <algorithm>

#include "core/platform/host_memory.h"
#include "core/probe/digest/host_digest.h"
#include "core/probe/driver/pointers.h"

namespace cuaudit::probe {

std::optional<TableCopy> TableCopy::of(const Copy& copy, const CopyContext& context, const Scratch& scratch) {
  if (!copy.shape.flat() || scratch.table_kernel() == nullptr || scratch.starved_probes != 0 ||
      !kernel_can_read(copy.to, copy.shape, scratch))
    return std::nullopt;
  TableCopy entry{copy.copy_id, device_address_of(copy.to), copy.from.address, copy.shape.width};
  if (is_host(copy.from.pointer.memory) && context.source_stable) {
    if (!platform::is_readable(copy.from.span(copy.shape), copy.from.pointer)) return std::nullopt;
    entry.source = host_digest(copy.from, copy.shape);
    entry.pinned_source = copy.from.pointer.memory == Memory::pinned;
    entry.maybe_raced = context.may_stage_late && !entry.pinned_source;
  } else if (kernel_can_read(copy.from, copy.shape, scratch)) {
    entry.from = device_address_of(copy.from);
  } else {
    return std::nullopt;
  }
  return entry;
}

std::unique_ptr<CopyTable> CopyTable::make(const Driver& api, std::shared_ptr<Scratch> scratch, CUstream stream) {
  Block rows = scratch->medium_blocks.take(api);
  return rows == nullptr ? nullptr : std::make_unique<CopyTable>(std::move(scratch), stream, std::move(rows));
}

CopyTable::CopyTable(std::shared_ptr<Scratch> scratch, CUstream stream, Block rows)
    : stream_{std::move(scratch), stream, Placement::aside}, block_(std::move(rows)) {}

// A block that the GPU may yet write is never handed out again.
CopyTable::~CopyTable() {
  if (gate_ != nullptr && !gate_->is_done()) static_cast<void>(block_.release());
}

bool CopyTable::is_full() const {
  return (row_count_ + 2) * sizeof(TableRow) > stream_.scratch->medium_blocks.block_size();
}

bool CopyTable::reads(Range range) const {
  return range.begin < highest_ && range.end() > lowest_ && std::ranges::any_of(rows(), [&](const TableRow& row) {
           return range.overlaps({Address{row.address}, row.bytes});
         });
}

void CopyTable::add_row(Address address, Bytes bytes) {
  row_count_++;
  rows().back() = {raw(address), bytes, {}};
  lowest_ = std::min(lowest_, address);
  highest_ = std::max(highest_, address + bytes);
}

void CopyTable::add(const TableCopy& copy) {
  copies_.push_back(copy);
  add_row(copy.to, copy.bytes);
  if (!copy.source) add_row(copy.from, copy.bytes);
}

void CopyTable::launch(const Driver& api) {
  const Scratch& scratch = *stream_.scratch;
  const InContext in_context(api, scratch.home.context);
  if (!in_context) return;
  TableArguments arguments{scratch.medium_blocks.device_address(block_.get()), {}};
  Bytes bytes = 0;
  for (const TableRow& row : rows()) bytes += row.bytes;
  if (is_live(api, stream_.handle)) {
    stream_.launch(api,
                   {scratch.table_kernel(), static_cast<unsigned>(row_count_), 1, threads_per_row, &arguments,
                    &arguments.signal, bytes},
                   gate_);
  }
}

void CopyTable::finish(Complete complete) {
  std::optional<Verdict> skip_reason;
  if (gate_ == nullptr) {
    skip_reason = Verdict::no_resources;
  } else if (const bool done = gate_->is_done(); gate_->is_abandoned() || !done) {
    skip_reason = gate_->is_abandoned() ? Verdict::busy : Verdict::unfinished;
  }
  const TableRow* row = rows().data();
  for (const TableCopy& copy : copies_) {
    Completion result{.copy_id = copy.id, .skip_reason = skip_reason, .source_at_call = copy.pinned_source};
    const Parts& after = (row++)->parts;
    const Parts& source = copy.source ? *copy.source : (row++)->parts;
    if (!skip_reason) compare_ends(result, source, after, {.address = copy.from}, {copy.bytes});
    if (copy.maybe_raced && result.source != result.after) result.skip_reason = Verdict::raced;
    complete(result);
  }
}

}  // namespace cuaudit::probe
