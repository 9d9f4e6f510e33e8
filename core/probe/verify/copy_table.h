// Many copies of one stream, verified together by one kernel after the last of them.
#pragma once

#include <optional>
#include <vector>

#include "core/probe/verify/methods.h"
#include "core/probe/verify/pending_check.h"

namespace cuaudit::probe {

struct TableCopy {
  CopyId id{};
  Address to{}, from{};  // by which the GPU reaches them; the host's own address for a source that it hashed
  Bytes bytes = 0;
  std::optional<Parts> source;  // if the host hashed it at the call
  bool pinned_source = false;
  bool maybe_raced = false;

  // Empty unless the copy is flat, and each end is hashed by the kernel or, for a source, at once. Hashes such a
  // source.
  static std::optional<TableCopy> of(const Copy& copy, const CopyContext& context, const Scratch& scratch);
};

class CopyTable final : public PendingCheck {
 public:
  // Null if no pinned memory is left.
  static std::unique_ptr<CopyTable> make(const Driver& api, std::shared_ptr<Scratch> scratch, CUstream stream);
  CopyTable(std::shared_ptr<Scratch> scratch, CUstream stream, Block rows);
  ~CopyTable() override;

  [[nodiscard]] bool is_full() const;

  // Whether the range holds memory that the kernel is still to read.
  [[nodiscard]] bool reads(Range range) const;

  void add(const TableCopy& copy);

  // Works from any thread, whatever its context.
  void launch(const Driver& api);

  [[nodiscard]] bool ready() const override { return gate_ == nullptr || gate_->is_done() || gate_->is_abandoned(); }
  [[nodiscard]] unsigned operations() const override { return stream_.operations; }
  void finish(Complete complete) override;

 private:
  [[nodiscard]] std::span<TableRow> rows() const { return {reinterpret_cast<TableRow*>(block_.get()), row_count_}; }
  void add_row(Address address, Bytes bytes);

  ProbeStream stream_;
  Block block_;
  std::size_t row_count_ = 0;
  Address lowest_{UINT64_MAX}, highest_{};
  std::vector<TableCopy> copies_;
  std::shared_ptr<Gate> gate_;
};

}  // namespace cuaudit::probe
