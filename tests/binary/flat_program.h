// Bare bytes as a Program: one function from address 0, and one more at the target of each call.
#pragma once

#include <set>

#include "report/binary/x86/program.h"

namespace cuaudit::report {

class FlatProgram final : public Program {
 public:
  explicit FlatProgram(std::span<const std::uint8_t> bytes) : bytes_(bytes), bounds_{0, bytes.size()} {
    for (Instruction at = decode(bytes, 0); at.address < bytes.size(); at = decode(code_at(at.next()), at.next())) {
      if (at.op == Op::call && at.is_direct() && at.target() < bytes.size()) bounds_.insert(at.target());
    }
  }

  std::span<const std::uint8_t> code_at(Offset address) override {
    return bytes_.subspan(std::min(address, bytes_.size()));
  }

  std::optional<Extent> function_at(Offset address) override {
    const auto end = bounds_.upper_bound(address);
    return end == bounds_.end() ? std::nullopt : std::optional(Extent{*std::prev(end), *end});
  }

  Callee callee_of(const Instruction& transfer) override {
    if (!transfer.is_direct()) return {};
    return transfer.target() < bytes_.size() ? Callee{.body = transfer.target()} : Callee{.name = "imported"};
  }

  // Every function is taken to keep a frame pointer.
  std::optional<StackSlot> frame_at(Offset address) override {
    return bounds_.contains(address) && address != 0 ? StackSlot{Reg::rsp, 8} : StackSlot{Reg::rbp, 16};
  }

  std::optional<Offset> catch_for(Offset /*call*/) override { return std::nullopt; }

  bool is_whole_variable(Offset /*address*/, StackSlot /*slot*/) override { return false; }

 private:
  std::span<const std::uint8_t> bytes_;
  std::set<Offset> bounds_;
};

}  // namespace cuaudit::report
