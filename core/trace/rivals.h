// Compares accesses to one cell with a few earlier ones that stand for all the rest.
#pragma once

#include "core/trace/conflicts.h"

namespace cuaudit::trace {

// The block, warp or thread that made an access. Only those of different owners are compared.
inline std::uint32_t owner_of(const Record& record, Distance distance) {
  return distance == Distance::blocks ? record.block : distance == Distance::warps ? warp_of(record) : record.thread;
}

class Rivals {
 public:
  Rivals(const Order& order, const std::function<void(const Conflict&)>& visit) : order_(order), visit_(visit) {}

  // Nothing but a barrier of part of a warp may order the accesses of two owners.
  void compare(std::span<const Access> accesses, Distance distance);

 private:
  // Accesses that differ only in thread and value.
  struct Group {
    std::pair<std::uint64_t, std::uint64_t> key;
    std::uint64_t rivals = 0;  // a bit for each group that may conflict with this one
    unsigned conflicts = 0;
    std::vector<Access> examples;
  };

  unsigned group_of(const Access& access);
  void remember(std::vector<Access>& examples, const Access& access) const;
  [[nodiscard]] bool may_conflict(const Access& a, const Access& b) const;
  [[nodiscard]] bool conflict(const Access& a, const Access& b) const;
  void compare_values();

  const Order& order_;
  const std::function<void(const Conflict&)>& visit_;
  std::span<const Access> accesses_;
  Distance distance_ = Distance::lanes;
  std::array<Group, 64> groups_;
  std::size_t groups_made_ = 0;
  bool has_partial_barrier_ = false, values_compared_ = false;
  unsigned many_values_ = 0, many_writers_ = 0;  // a bit for each byte
};

}  // namespace cuaudit::trace
