#include "core/record/open_table.h"

#include <mutex>

#include "core/probe/verify/verification.h"

namespace cuaudit::record {

void OpenTable::launch() {
  if (table_ == nullptr) return;
  if (const probe::Driver* api = probe::driver()) table_->launch(*api);
  pending_.add(stream_, std::move(table_));
  is_open_.store(false, std::memory_order_release);
}

void OpenTable::add(StreamKey stream, std::span<const probe::TableCopy> copies,
                    const std::shared_ptr<probe::Scratch>& scratch, bool may_wait_for_host) {
  const std::lock_guard guard(lock_);
  if (stream != stream_) launch();
  stream_ = stream;
  const probe::Driver& api = *probe::driver();
  for (const probe::TableCopy& copy : copies) {
    const bool has_room = table_ != nullptr || pending_.make_room(stream, may_wait_for_host);
    while (has_room && table_ == nullptr) {
      table_ = probe::CopyTable::make(api, scratch, as_pointer<CUstream>(stream.stream));
      if (table_ == nullptr && !pending_.finish_oldest(stream, may_wait_for_host)) break;
    }
    if (table_ == nullptr) {
      pending_.add(stream,
                   std::make_unique<probe::Verification>(copy.id, has_room ? Verdict::no_resources : Verdict::busy));
      continue;
    }
    table_->add(copy);
    is_open_.store(true, std::memory_order_release);
    if (table_->is_full()) launch();
  }
}

bool OpenTable::flush_unless(StreamKey stream, Range written) {
  const std::lock_guard guard(lock_);
  if (table_ == nullptr || (stream == stream_ && !table_->reads(written))) return true;
  launch();
  return false;
}

}  // namespace cuaudit::record
