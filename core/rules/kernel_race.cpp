// Two threads of one launch touch the same bytes, one of them writing, and nothing orders them.
#include "core/rules/all.h"
#include "core/rules/engine/trace_facts.h"

namespace cuaudit::rules {
namespace {

class KernelRace final : public Check {
  void on_trace(RuleContext& context, const TracedLaunch& traced) override {
    constexpr std::size_t most_pairs = 4;
    const std::vector<RacingPair>& races = traced.trace.races;
    if (races.empty()) return;
    const RacingPair& first = races.front();
    const bool is_certain = first.doubt == RaceDoubt::none;
    facts::KernelRace facts{*traced.launch};
    Draft draft{.rule = Rule::kernel_race,
                .site = traced.launch->site,
                .level = is_certain ? Level::warning : Level::note,
                .kernel = traced.launch->kernel,
                .evidence = after_unwritten_read(traced, {&first.write, &first.other})};
    for (const RacingPair& race : races) {
      if (facts.pairs.size() == most_pairs || (race.doubt == RaceDoubt::none) != is_certain) break;
      facts::KernelRace::Pair& pair = facts.pairs.emplace_back(facts::KernelRace::Pair{race});
      const Address address = std::max(race.write.address, race.other.address);
      if (const Buffer* buffer = race.write.shared ? nullptr : context.state.buffers.live_at(address))
        pair.where = elements_of(*buffer, race.write, {address, race.write.size});
      draft.kernel_sites.insert(draft.kernel_sites.end(), {race.write.code, race.other.code, race.read});
    }
    draft.facts = std::move(facts);
    context.raise(std::move(draft));
  }
};

}  // namespace

constinit const RuleDefinition kernel_race{
    .explanation =
        {
            .summary = "Two threads of one launch touch the same bytes, one of them writing, and nothing orders them.",
            .details =
                "It needs --deep, and covers global and shared memory. Barriers order accesses, and so do locks and "
                "flags behind fences. Equal values written twice are no race. It is a note for a plain read beside "
                "atomics, for threads that all store one value, for lanes of one warp, and where the kernel "
                "synchronises in a way that the trace does not show. In a launch of over 65,536 threads only a sample "
                "of the blocks is searched. The kernels of NVIDIA's libraries and of PyTorch are not.",
            .faulty = "*total = *total + left[i] * right[i];\n",
            .fixed = "atomicAdd(total, left[i] * right[i]);\n",
        },
    .make = make<KernelRace>,
};

}  // namespace cuaudit::rules
