#include "core/trace/races.h"

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "core/trace/conflicts.h"
#include "core/trace/hand_offs.h"

namespace cuaudit::trace {
namespace {

class RaceJudge {
 public:
  RaceJudge(const Order& order, const Code& code) : order_(order), code_(code) {}

  void add(const Conflict& conflict) {
    const Record &first = order_[conflict.first.index], &second = order_[conflict.second.index];
    is_polled_ |= conflict.first.polls || conflict.second.polls;
    const std::pair<std::uint32_t, std::uint32_t> key = std::minmax(first.instruction, second.instruction);
    if (pairs_.size() == max_pairs && !pairs_.contains(key)) return;
    const auto [entry, added] = pairs_.try_emplace(key);
    Pair& pair = entry->second;
    if (added) {
      pair.near_fence = code_.is_near_fence(first.instruction) || code_.is_near_fence(second.instruction);
      pair.strong = is_strong(first) && is_strong(second);
    }

    Race race{.first = first, .second = second, .kind = Kind::write_write, .doubt = Doubt::none};
    if (first.step == Step::read || second.step == Step::read) race.kind = Kind::read_write;
    if (conflict.first.read != no_record && conflict.second.read != no_record) {
      race.kind = Kind::lost_update;
      race.first_read = order_[conflict.first.read].instruction;
      race.second_read = order_[conflict.second.read].instruction;
    }
    const bool certain =
        race.kind == Kind::lost_update && (conflict.first.unconditional || conflict.second.unconditional);
    pair.one_value &= conflict.one_value && !certain;
    if (pair.one_value) note_idempotent_writes(conflict);
    race.doubt = doubt_of(race, conflict.distance, pair.near_fence || (pair.strong && !certain));

    const auto improves = [&] { return !pair.race || rank(race, conflict.distance) < rank(*pair.race, pair.distance); };
    unsigned& searches = pair.searches[static_cast<unsigned>(conflict.distance)];
    // Once many examples have shown a hand-off, the rest are taken to have one too.
    if (!improves() || searches >= (searches_ < max_searches ? max_searches_of_pair : 1)) return;
    const HandOff hand_off = find_hand_off(conflict, race.kind);
    if (hand_off.by != HandOff::By::nothing) {
      searches++;
      searches_++;
      if (pair.near_fence && hand_off.by == HandOff::By::atomics) {
        flag_instructions_.insert({order_[hand_off.release].instruction, order_[hand_off.acquire].instruction});
      }
      if (pair.near_fence || hand_off.by == HandOff::By::barrier) return;
      race.doubt = Doubt::unmodelled;
    }
    if (!improves()) return;
    pair.race = race;
    pair.distance = conflict.distance;
  }

  [[nodiscard]] std::vector<Race> races() const {
    std::vector<Race> all, kept;
    for (const auto& [instructions, pair] : pairs_) {
      if (!pair.race) continue;
      const auto either_in = [&both = instructions](const auto& set) {
        return set.contains(both.first) || set.contains(both.second);
      };
      // The accesses to a flag conflict by design.
      if (pair.strong && pair.race->kind != Kind::lost_update && either_in(flag_instructions_)) continue;
      Race& race = all.emplace_back(*pair.race);
      if (race.doubt != Doubt::unmodelled && pair.one_value && either_in(idempotent_writes_))
        race.doubt = Doubt::same_value;
      if (is_polled_) race.doubt = Doubt::unmodelled;
    }
    std::ranges::stable_sort(all, {}, [](const Race& race) { return std::pair(race.doubt != Doubt::none, race.kind); });
    for (const Race& race : all) {
      if (kept.size() == max_reports) break;
      if (std::ranges::none_of(all, [&](const Race& other) { return is_view_of(race, other); })) kept.push_back(race);
    }
    return kept;
  }

 private:
  using Kind = RaceKind;
  using Doubt = RaceDoubt;
  static constexpr unsigned max_pairs = 4096, max_searches = 1024, max_searches_of_pair = 64;

  struct Pair {
    std::optional<Race> race;
    Distance distance = Distance::lanes;
    bool near_fence = false, strong = false, one_value = true;
    std::array<unsigned, 3> searches{};
  };

  static std::tuple<bool, Kind, int> rank(const Race& race, Distance distance) {
    return {race.doubt != Doubt::none, race.kind, -static_cast<int>(distance)};
  }

  static bool is_view_of(const Race& race, const Race& update) {
    if (race.kind != Kind::read_write || update.kind != Kind::lost_update) return false;
    const bool read_first = race.first.step == Step::read;
    const std::uint32_t read = (read_first ? race.first : race.second).instruction;
    const std::uint32_t write = (read_first ? race.second : race.first).instruction;
    return (read == update.first_read || read == update.second_read) &&
           (write == update.first.instruction || write == update.second.instruction);
  }

  [[nodiscard]] bool is_strong(const Record& record) const {
    return record.step == Step::atomic || (!record.shared && code_.is_strong(record.instruction));
  }

  // This is kept for the instruction, because at some of its addresses only one thread happens to write.
  void note_idempotent_writes(const Conflict& conflict) {
    for (const auto& [write, other] :
         {std::pair(conflict.first, conflict.second), std::pair(conflict.second, conflict.first)}) {
      const bool tests_first = write.read != no_record && !write.unconditional &&
                               order_[write.read].instruction == order_[other.index].instruction;
      if (order_[write.index].step == Step::write && (conflict.several_writers || tests_first)) {
        idempotent_writes_.insert(order_[write.index].instruction);
      }
    }
  }

  [[nodiscard]] Doubt doubt_of(const Race& race, Distance distance, bool may_synchronise) const {
    const bool in_block =
        order_.has_named_barrier() || order_.has(Step::split_barrier) || order_.has(Step::async_write);
    if (may_synchronise || order_.has(Step::cluster_barrier) || (in_block && distance != Distance::blocks)) {
      return Doubt::unmodelled;
    }
    if (race.kind == Kind::read_write && !is_store(race.first) && !is_store(race.second)) return Doubt::beside_atomics;
    const bool may_be_in_step = race.kind != Kind::lost_update && race.first.instruction != race.second.instruction;
    return distance == Distance::lanes && may_be_in_step ? Doubt::one_warp : Doubt::none;
  }

  HandOff find_hand_off(const Conflict& conflict, Kind kind) {
    if (!hand_offs_) hand_offs_.emplace(order_, code_);
    const Index first = conflict.first.index, second = conflict.second.index;
    // A lock has to cover the second thread's read as well as its write, unless that read was handed over in turn.
    const Index read = conflict.second.read;
    const bool from_read =
        kind == Kind::lost_update && (read > first || hand_offs_->between(read, first).by == HandOff::By::nothing);
    const HandOff found = hand_offs_->between(first, from_read ? read : second);
    if (found.by != HandOff::By::nothing || kind != Kind::write_write) return found;
    if (order_[first].step == Step::atomic) return hand_offs_->before_reset(second);
    return order_[second].step == Step::atomic ? hand_offs_->before_reset(first) : found;
  }

  const Order& order_;
  const Code& code_;
  std::optional<HandOffs> hand_offs_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Pair> pairs_;
  std::set<std::uint32_t> idempotent_writes_, flag_instructions_;
  unsigned searches_ = 0;
  bool is_polled_ = false;
};

}  // namespace

std::vector<Race> find_races(std::span<const Record> records, const Code& code) {
  const Order order(records);
  RaceJudge judge(order, code);
  for_each_conflict(order, code, [&](const Conflict& conflict) { judge.add(conflict); });
  return judge.races();
}

}  // namespace cuaudit::trace
