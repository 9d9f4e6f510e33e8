#include "core/trace/rivals.h"

namespace cuaudit::trace {

void Rivals::compare(std::span<const Access> accesses, Distance distance) {
  // More than one, because an example may turn out to be ordered by a hand-off.
  constexpr unsigned enough_conflicts = 16;
  accesses_ = accesses;
  distance_ = distance;
  groups_made_ = 0;
  values_compared_ = false;
  has_partial_barrier_ = distance == Distance::lanes && std::ranges::any_of(accesses, [&](const Access& access) {
                           return order_.follows_partial_barrier(access.index);
                         });
  for (const Access& access : accesses) {
    Group& group = groups_[group_of(access)];
    const Record& record = order_[access.index];
    for_each_bit(group.rivals, [&](unsigned rival) {
      for (const Access& other : groups_[rival].examples) {
        if (owner_of(order_[other.index], distance) == owner_of(record, distance) || !conflict(other, access)) continue;
        if (!std::exchange(values_compared_, true)) compare_values();
        const unsigned bytes = bytes_of(record) & bytes_of(order_[other.index]);
        const bool later = other.index < access.index;
        visit_({later ? other : access, later ? access : other, distance, (bytes & many_values_) == 0,
                (bytes & many_writers_) != 0});
        if (++group.conflicts >= enough_conflicts) group.rivals &= ~(std::uint64_t{1} << rival);
      }
    });
    remember(group.examples, access);
  }
}

unsigned Rivals::group_of(const Access& access) {
  const Record& record = order_[access.index];
  const std::uint64_t read = access.read == no_record ? 0 : order_[access.read].instruction + std::uint64_t{1};
  const std::pair<std::uint64_t, std::uint64_t> key{
      std::uint64_t{record.instruction} << 32 | bytes_of(record) << 8 | static_cast<unsigned>(record.step),
      read << 2 | (record.silent ? 2U : 0U) | (access.polls ? 1U : 0U)};
  for (auto id = static_cast<unsigned>(std::min(groups_made_, groups_.size())); id-- > 0;) {
    if (groups_[id].key == key) return id;
  }
  // When all are taken, the oldest group gives way.
  const auto id = static_cast<unsigned>(groups_made_++ % groups_.size());
  Group& group = groups_[id];
  group.key = key;
  group.rivals = group.conflicts = 0;
  group.examples.assign(1, access);
  for (unsigned other = 0; other < std::min(groups_made_, groups_.size()); other++) {
    groups_[other].rivals &= ~(std::uint64_t{1} << id);
    if (!may_conflict(groups_[other].examples.front(), access)) continue;
    groups_[other].rivals |= std::uint64_t{1} << id;
    group.rivals |= std::uint64_t{1} << other;
  }
  return id;
}

// A later access needs an example of another owner and another value. Among five, with at most two of any owner or
// value, there is always one. Barriers of part of a warp make each lane differ, so there each keeps its last two
// values.
void Rivals::remember(std::vector<Access>& examples, const Access& access) const {
  if (!has_partial_barrier_ && examples.size() == 5) return;
  const Record& record = order_[access.index];
  unsigned of_owner = 0, of_value = 0;
  Access* oldest = nullptr;
  for (Access& example : examples) {
    const Record& other = order_[example.index];
    const bool same_value = record.step != Step::write || other.value == record.value;
    of_value += same_value ? 1 : 0;
    if (owner_of(other, distance_) != owner_of(record, distance_)) continue;
    if (same_value) return void(example = access);
    of_owner++;
    if (oldest == nullptr || example.index < oldest->index) oldest = &example;
  }
  if (of_owner == 2) {
    if (has_partial_barrier_) *oldest = access;
  } else if (of_value < 2 || has_partial_barrier_) {
    examples.push_back(access);
  }
}

bool Rivals::may_conflict(const Access& a, const Access& b) const {
  const Record &x = order_[a.index], &y = order_[b.index];
  if ((bytes_of(x) & bytes_of(y)) == 0 || (x.step == y.step && !is_store(x))) return false;
  const auto unseen = [](const Record& read, const Record& write) {
    return read.step == Step::read && write.step == Step::write && write.silent;
  };
  return !unseen(x, y) && !unseen(y, x);
}

bool Rivals::conflict(const Access& a, const Access& b) const {
  if (has_partial_barrier_ && order_.are_ordered(a.index, b.index)) return false;
  if (!store_one_value(order_[a.index], order_[b.index])) return true;
  // Equal values lose an update only if a read could have seen the other write. After a barrier they are one update.
  const auto could_see = [&](const Access& reader, const Access& writer) {
    return (writer.unconditional || !order_[writer.index].silent) && !order_.are_ordered(reader.read, writer.index);
  };
  return a.read != no_record && b.read != no_record && (could_see(a, b) || could_see(b, a));
}

void Rivals::compare_values() {
  std::array<const Record*, cell_size> first{};
  many_values_ = many_writers_ = 0;
  for (const Access& access : accesses_) {
    const Record& record = order_[access.index];
    if (record.step == Step::read) continue;
    if (record.step != Step::write) many_values_ |= bytes_of(record);
    for_each_bit(bytes_of(record) & ~many_values_, [&](unsigned byte) {
      if (first[byte] == nullptr) first[byte] = &record;
      if (!store_one_value(*first[byte], record)) many_values_ |= 1U << byte;
      if (!same_thread(*first[byte], record)) many_writers_ |= 1U << byte;
    });
  }
}

}  // namespace cuaudit::trace
