#include "report/wording/facts/traces.h"

#include "core/model/format.h"
#include "core/model/text.h"
#include "report/wording/facts/terms.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

std::string memory_phrase(const Subject& subject, const KernelAccess& access,
                          const std::optional<facts::Elements>& where) {
  if (where) return position_phrase(subject, *where);
  if (access.shared) return formatted("shared memory at byte {}", static_cast<std::int64_t>(raw(access.address)));
  return formatted("address {:#x}", raw(access.address));
}

std::string pair_phrase(const Subject& subject, const facts::KernelRace::Pair& pair, const facts::LaunchCall& launch) {
  const RacingPair& race = pair.accesses;
  const std::string first = thread_phrase(race.write, launch);
  const std::string second = thread_phrase(race.other, launch);
  const std::string memory = memory_phrase(subject, race.write, pair.where);
  if (race.race == RaceKind::lost_update)
    return formatted("{} and {} each read and then wrote {}", first, second, memory);
  if (race.other.does == AccessKind::write)
    return formatted("{} and {} wrote different values to {}", first, second, memory);
  return formatted("{} {} {}, and {} {} it", first, past_tense(race.write.does), memory, second,
                   past_tense(race.other.does));
}

std::string_view doubt_phrase(RaceDoubt doubt) {
  switch (doubt) {
    case RaceDoubt::beside_atomics:
      return "the writes are atomic, so this is harmless if the reader can use an old value";
    case RaceDoubt::same_value:
      return "all the writes store the same value, so this may be harmless";
    case RaceDoubt::one_warp:
      return "the threads are of one warp, which mostly runs in step but need not from Volta on";
    default:
      return "the kernel synchronises in a way that the trace does not show, which may order them";
  }
}

std::string_view advice_for(const RacingPair& race) {
  if (race.doubt == RaceDoubt::one_warp) return "put __syncwarp() between the two accesses";
  if (race.race == RaceKind::lost_update)
    return "use an atomic such as atomicAdd, or combine the values within each block first";
  if (race.other.does == AccessKind::write && race.write.code == race.other.code)
    return "check the index: each element should have one writer";
  if (race.write.block == race.other.block) return "put __syncthreads() between the two accesses";
  return "no barrier orders two blocks, so write to a second buffer or split the kernel in two";
}

}  // namespace

Wording word(const Subject& subject, const facts::KernelRace& facts) {
  if (facts.pairs.empty()) return {"threads of " + kernel_phrase(subject) + " race"};
  const RacingPair& first = facts.pairs.front().accesses;
  const std::string_view memory = first.write.shared ? "shared memory" : "memory";
  const std::string what = first.race == RaceKind::lost_update ? formatted("update the same {} with no atomic", memory)
                           : first.race == RaceKind::write_write
                               ? formatted("write the same {} with nothing to order them", memory)
                               : formatted("read {} that other threads write, with nothing to order them", memory);
  Wording wording{.message = formatted("threads of {} {}", kernel_phrase(subject), what),
                  .help = std::string(advice_for(first))};
  for (const facts::KernelRace::Pair& pair : facts.pairs)
    wording.details.push_back({pair_phrase(subject, pair, facts.launch.call)});
  if (first.doubt != RaceDoubt::none) wording.details.push_back({std::string(doubt_phrase(first.doubt))});
  return with_launch(subject, std::move(wording), facts.launch, {});
}

Wording word_traced(const Subject& subject, const facts::KernelOverrun& facts, const KernelAccess& access) {
  const facts::Elements& where = facts.written;
  const std::string launch = formatted("{} {}", launch_phrase(subject, facts.launch), past_tense(access.does));
  const std::string thread = formatted("{} {}", thread_phrase(access, facts.launch.call), past_tense(access.does));
  if (access.shared) {
    return with_launch(subject,
                       {launch + " outside its shared memory",
                        {{formatted("a block has {}, and {} {}", counted(where.buffer_size, "byte"), thread,
                                    memory_phrase(subject, access, {}))}},
                        "check the index, and the size of the array or the third parameter of the launch"},
                       facts.launch, {});
  }
  Wording wording{formatted("{} {} of {}", launch, where.offset < 0 ? "before the start" : "past the end",
                            buffer_phrase(subject, where)),
                  {},
                  "check the kernel's bounds test, and the size that was allocated"};
  const std::int64_t index = facts.offset / width_of(where.element);
  std::string text = formatted("the buffer has {}, and {} {} {}", counted(length_of(where), unit_of(where)), thread,
                               unit_of(where), index);
  if (where.count * width_of(where.element) > access.size) {
    text += formatted("; the accesses span {}s {} to {}", unit_of(where), index_of(where),
                      index_of(where) + static_cast<std::int64_t>(where.count) - 1);
  }
  wording.details.push_back({std::move(text)});
  if (facts.neighbour != SiteId::none)
    wording.details.push_back(
        subject.remark("that is in a buffer which the kernel was not given, allocated", facts.neighbour));
  return with_launch(subject, std::move(wording), facts.launch, {&where});
}

Wording word_traced(const Subject& subject, const facts::UninitializedInput& facts, const KernelAccess& access) {
  const std::string thread = formatted("{} {} {}", thread_phrase(access, facts.launch.call), past_tense(access.does),
                                       memory_phrase(subject, access, facts.input));
  if (!facts.input) {
    return with_launch(
        subject,
        {launch_phrase(subject, facts.launch) + " reads shared memory that nothing in its block has written",
         {{thread}, {"shared memory starts with whatever an earlier block left there"}},
         "write it on every path, and call __syncthreads() before it is read"},
        facts.launch, {});
  }
  const facts::Elements& input = *facts.input;
  Wording wording{formatted("{} reads memory of {} that nothing has written", launch_phrase(subject, facts.launch),
                            buffer_phrase(subject, input)),
                  {{input.count > 1 ? formatted("{}, in one of {} such accesses", thread, input.count) : thread}},
                  "upload, compute or clear it before the launch"};
  if (facts.downloaded != SiteId::none)
    wording.details.push_back(subject.remark("values that come from it reached the host", facts.downloaded));
  wording.details.push_back({"--deep fills new memory with NaNs; without it that memory holds zeros or old data"});
  return with_launch(subject, std::move(wording), facts.launch, {&input});
}

}  // namespace cuaudit::report
