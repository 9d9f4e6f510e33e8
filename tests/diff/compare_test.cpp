#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>

#include "core/compare/divergences.h"
#include "core/compare/trace_builder.h"
#include "core/model/format.h"
#include "tests/deep/simulation.h"

namespace cuaudit::test {
namespace {

using namespace compare;  // NOLINT(google-build-using-namespace)

constexpr int length = 256;

// Each step of a chain makes a new field from the last.
struct Chain {
  float *now = nullptr, *next = nullptr;
  int steps = 0;
};

class Solver : public Simulation {
 public:
  explicit Solver(bool deep = true) : Simulation(deep) {}

  using Simulation::download, Simulation::make, Simulation::named_kernel, Simulation::operation, Simulation::upload;

  Chain start(float value) { return {make<float>(length, value), make<float>(length)}; }

  // `error` is added to element 100.
  void step(Chain& chain, float error = 0, int scalar = 0, std::string_view name = "step(float const*, float*, int)") {
    const auto body = [&](int i) {
      chain.next[i] = chain.now[i] * (1 + rounding) * 1.125F + static_cast<float>(i + scalar) + (i == 100 ? error : 0);
    };
    named_kernel(name, scalar, length, body, as_input(chain.now), chain.next);
    std::swap(chain.now, chain.next);
    chain.steps++;
  }

  Solver& solve(int steps, int wrong_step = 0, float value = 1) {
    Chain chain = start(value);
    while (chain.steps < steps) step(chain, chain.steps + 1 == wrong_step ? 50 : 0);
    download(chain.now, length);
    return *this;
  }

  // The destination of the latest copy held other bytes than its source, or was not read.
  Solver& spoil_copy(std::optional<Digest> after) {
    const auto is_completion = [](const Event& event) { return std::holds_alternative<Completion>(event); };
    std::get<Completion>(*std::find_if(events->rbegin(), events->rend(), is_completion)).after = after;
    return *this;
  }

  [[nodiscard]] Trace trace() const {
    TraceBuilder builder;
    builder.begin_process({});
    for (const Event& event : events.value_or(std::vector<Event>{})) builder.feed(event);
    return std::move(builder).finish();
  }

  float rounding = 0;

 private:
  void TestBody() override {}
};

// "agree" for all steps or "agree in part", or the reason and the second run's step, such as "output at launch 3".
std::string verdict(const Solver& first, const Solver& second, std::optional<double> tolerance = {}) {
  const Both<Trace> traces{first.trace(), second.trace()};
  const Comparison comparison = compare_runs(Differences(traces, tolerance));
  if (comparison.divergences.empty()) {
    if (comparison.compared.total() == 0) return "nothing compared";
    return comparison.compared.total() == std::max(traces[0].size(), traces[1].size()) ? "agree" : "agree in part";
  }
  const Divergence& found = comparison.divergences.front();
  if (found.steps[1] == no_index) return std::string(name_of(found.reason));
  const compare::Step& step = traces[1].steps[found.steps[1]];
  return formatted("{} at {} {}", name_of(found.reason), traces[1].label_of(step).is_launch() ? "launch" : "copy",
                   step.number);
}

TEST(Compare, OtherAddressesAndLinesMakeNoDifference) {
  Solver moved;
  moved.make<int>(77);
  EXPECT_EQ(verdict(Solver().solve(5), moved.solve(5)), "agree");
}

TEST(Compare, NamesTheFirstLaunchAndCountsTheRest) {
  EXPECT_EQ(verdict(Solver().solve(6), Solver().solve(6, 3)), "output at launch 3");
  const Both<Trace> traces{Solver().solve(6, 3).trace(), Solver().solve(6).trace()};
  const Comparison comparison = compare_runs(Differences(traces, {}));
  ASSERT_EQ(comparison.divergences.size(), 1);
  EXPECT_EQ(comparison.divergences.front().downstream.launches, 3);
  EXPECT_EQ(comparison.divergences.front().downstream.copies, 1);
}

TEST(Compare, AnArenaIsComparedWholeWhereNoTraceGivesSlices) {
  const auto solve = [](Solver& solver, int wrong_step) -> Solver& {
    float* arena = solver.make<float>(std::size_t{4} * length, 1);
    for (int step = 1; step < 4; step++) {
      float* out = arena + std::ptrdiff_t{step} * length;
      solver.operation(
          "gemm", length, [&](int i) { out[i] = out[i - length] * (step == wrong_step ? 3.0F : 2.0F); }, out);
    }
    return solver;
  };
  std::array<Solver, 3> runs;
  EXPECT_EQ(verdict(solve(runs[0], 0), solve(runs[1], 0)), "agree");
  EXPECT_EQ(verdict(runs[0], solve(runs[2], 2)), "output at launch 2");
}

TEST(Compare, UploadedData) {
  EXPECT_EQ(verdict(Solver().solve(3), Solver().solve(3, 0, 2)), "uploaded-data at copy 1");
}

TEST(Compare, AnArgumentWithAndWithoutSummaries) {
  for (const bool deep : {true, false}) {
    Solver second(deep);
    Chain chain = second.start(1);
    for (const int scalar : {0, 7, 0}) second.step(chain, 0, scalar);
    second.download(chain.now, length);
    EXPECT_EQ(verdict(Solver(deep).solve(3), second), deep ? "argument at launch 2" : "argument at copy 1");
  }
}

TEST(Compare, WithoutSummariesOnlyTheDownloadShowsIt) {
  EXPECT_EQ(verdict(Solver(false).solve(4), Solver().solve(4, 2)), "unexplained at copy 1");
  EXPECT_EQ(verdict(Solver(false).solve(4), Solver().solve(4)), "agree in part");
}

TEST(Compare, AnotherNumberOfStepsIsADifferenceOfCalls) {
  EXPECT_EQ(verdict(Solver().solve(5), Solver().solve(6)), "calls at copy 1");
  EXPECT_EQ(verdict(Solver().solve(6), Solver().solve(5)), "calls at copy 1");
}

TEST(Compare, ARunThatStopsEarlyDoesNotAgree) {
  const auto fetch_each = [](Solver& solver, int steps) -> Solver& {
    for (Chain chain = solver.start(1); chain.steps < steps; solver.download(chain.now, length)) solver.step(chain);
    return solver;
  };
  Solver longer;
  Solver shorter;
  EXPECT_EQ(verdict(fetch_each(longer, 40), fetch_each(shorter, 39)), "calls");
  EXPECT_EQ(verdict(shorter, longer), "calls");
}

TEST(Compare, ADownloadCountsByWhatTheHostReceived) {
  Solver rounded;
  rounded.rounding = 2e-7F;
  EXPECT_EQ(verdict(Solver().solve(2), Solver().solve(2).spoil_copy(Digest{1})), "faulty-copy at copy 1");
  EXPECT_EQ(verdict(rounded.solve(2).spoil_copy(Digest{1}), Solver().solve(2), 1e-3), "faulty-copy at copy 1");
  EXPECT_EQ(verdict(Solver().solve(2), Solver().solve(2).spoil_copy(std::nullopt)), "agree in part");
}

TEST(Compare, ResultsThatChangedPlacesInAStreamDiffer) {
  const auto fetch = [](Solver& solver, std::size_t first, std::size_t second_length) -> Solver& {
    const std::array results{solver.make<float>(length, 1), solver.make<float>(length, 2)};
    for (const std::size_t which : {first, 1 - first})
      solver.download(results.at(which), which == 0 ? length : second_length);
    Chain chain = solver.start(1);
    solver.step(chain);
    return solver;
  };
  std::array<Solver, 4> runs{Solver(), Solver(), Solver(), Solver()};
  EXPECT_EQ(verdict(fetch(runs[0], 0, length), fetch(runs[1], 1, length)), "unexplained at copy 1");
  EXPECT_EQ(verdict(fetch(runs[2], 0, 16), fetch(runs[3], 1, 16)), "calls");
}

TEST(Compare, AnExtraDownloadAfterTheLastLaunchDiffers) {
  for (const bool deep : {true, false}) {
    Solver more(deep);
    Chain chain = more.start(1);
    more.step(chain);
    more.download(chain.now, 16);
    more.download(chain.now, length);
    EXPECT_EQ(verdict(Solver(deep).solve(1), more), "calls");
    EXPECT_EQ(verdict(more, Solver(deep).solve(1)), "calls");
  }
}

TEST(Compare, ALongWarmUpIsPassedOver) {
  Solver second;
  Chain chain = second.start(1);
  for (int i = 0; i < 40; i++) {
    Chain warm_up = chain;
    second.step(warm_up, 0, 9);
  }
  while (chain.steps < 5) second.step(chain, chain.steps == 2 ? 50 : 0);
  second.download(chain.now, length);
  EXPECT_EQ(verdict(Solver().solve(5), second), "output at launch 43");
}

TEST(Compare, WorkThatOtherThreadsTookIsComparedButForItsOrder) {
  const auto share_out = [](Solver& solver, std::string_view threads, std::size_t wrong_task) -> Solver& {
    for (std::size_t task = 0; task < threads.size(); task++) {
      solver.in_thread(static_cast<std::uint32_t>(threads[task])).on(per_thread_stream);
      solver.solve(3, task == wrong_task ? 2 : 0, static_cast<float>(100 * task));
    }
    return solver;
  };
  for (const std::optional<double> tolerance : {std::optional<double>(), std::optional(1e-4)}) {
    std::array<Solver, 3> runs{Solver(), Solver(), Solver()};
    runs[1].rounding = runs[2].rounding = tolerance ? 2e-7F : 0;
    share_out(runs[0], "ababac", 9);
    EXPECT_EQ(verdict(runs[0], share_out(runs[1], "aabbbc", 9), tolerance), "agree in part");
    EXPECT_EQ(verdict(runs[0], share_out(runs[2], "aabbbc", 2), tolerance), "output at launch 8");
  }
}

TEST(Compare, UnrelatedProgramsDoNotAgree) {
  Solver other;
  Chain chain = other.start(1);
  other.step(chain, 0, 3, "blur(float const*, float*, int)");
  EXPECT_EQ(verdict(Solver().solve(1), other), "calls");
  EXPECT_EQ(verdict(Solver(), Solver()), "nothing compared");
}

TEST(Compare, RunsThatMoveNoDataAreAlikeOnlyWithTheSameCalls) {
  Solver allocates;
  allocates.make<float>(length);
  EXPECT_TRUE(are_alike_without_data(allocates.trace(), allocates.trace()));
  EXPECT_FALSE(are_alike_without_data(allocates.trace(), Solver().trace()));
  EXPECT_FALSE(are_alike_without_data(Solver().trace(), Solver().trace()));
  EXPECT_FALSE(are_alike_without_data(Solver(false).solve(1).trace(), Solver(false).solve(1).trace()));
}

TEST(Compare, AWarmUpAndADebugDownloadAreOnlyExtra) {
  for (const int wrong_step : {0, 3}) {
    for (const std::optional<double> tolerance : {std::optional<double>(), std::optional(1e-4)}) {
      Solver second;
      second.rounding = tolerance ? 2e-7F : 0;
      Chain chain = second.start(9);
      Chain warm_up = chain;
      second.step(warm_up);
      second.upload(chain.now, length, 1.0F);
      while (chain.steps < 5) {
        second.step(chain, chain.steps + 1 == wrong_step ? 50 : 0);
        if (chain.steps == 2) second.download(chain.now, 16);
      }
      second.download(chain.now, length);
      const std::string found = verdict(Solver().solve(5), second, tolerance);
      EXPECT_EQ(found, wrong_step == 0 ? "agree in part" : "output at launch 4");
    }
  }
}

TEST(Compare, AToleranceLetsRoundingPassAndShowsTheFirstRealDeparture) {
  const auto rounded = [](int wrong_step) {
    auto solver = std::make_unique<Solver>();
    solver->rounding = 2e-7F;
    solver->solve(8, wrong_step);
    return solver;
  };
  EXPECT_EQ(verdict(Solver().solve(8), *rounded(0), 1e-5), "agree");
  EXPECT_EQ(verdict(Solver().solve(8), *rounded(6), 1e-5), "output at launch 6");
  EXPECT_EQ(verdict(Solver().solve(8), *rounded(6)), "output at launch 1");
}

TEST(Compare, AToleranceStillSeesElementsThatChangedPlaces) {
  Both<Solver> runs{Solver(), Solver()};
  for (const int reversed : {0, 1}) {
    Solver& solver = runs.at(static_cast<std::size_t>(reversed));
    auto* out = solver.make<float>(length);
    solver.named_kernel(
        "ramp", 0, length, [&](int i) { out[i] = static_cast<float>(reversed != 0 ? length - 1 - i : i); }, out);
  }
  EXPECT_EQ(verdict(runs[0], runs[1], 1e-3), "output at launch 1");
}

// Four threads, or four streams of one thread, each solve a chain, in turns that the seed chooses. Returns the wrong
// launch's number among all.
int interleave(Solver& solver, unsigned seed, std::uint32_t wrong_thread, bool streams) {
  constexpr int steps = 12;
  std::vector<std::uint32_t> turns;
  for (std::uint32_t thread = 0; thread < 4; thread++) turns.insert(turns.end(), steps + 2, thread);
  std::ranges::shuffle(turns, std::mt19937(seed));
  std::array<Chain, 4> chains;
  int launches = 0;
  int wrong_launch = 0;
  for (const std::uint32_t thread : turns) {
    Chain& chain = chains.at(thread);
    solver.in_thread(streams ? 0 : thread).on(streams ? Handle{0x1000U + thread} : per_thread_stream);
    if (chain.now == nullptr) {
      chain = solver.start(static_cast<float>(100 * thread));
    } else if (chain.steps == steps) {
      solver.download(chain.now, length);
    } else {
      const bool wrong = thread == wrong_thread && chain.steps == 5;
      solver.step(chain, wrong ? 500 : 0);
      launches++;
      if (wrong) wrong_launch = launches;
    }
  }
  return wrong_launch;
}

RC_GTEST_PROP(Compare, TheOrderAmongThreadsAndStreamsMakesNoDifference,
              (unsigned first_seed, unsigned second_seed, bool rounds, bool streams)) {
  const auto wrong_thread = *rc::gen::inRange<std::uint32_t>(0, 6);
  Solver first;
  Solver second;
  second.rounding = rounds ? 2e-7F : 0;
  interleave(first, first_seed, 4, streams);
  const int wrong = interleave(second, second_seed, wrong_thread, streams);
  RC_ASSERT(verdict(first, second, rounds ? std::optional(1e-4) : std::nullopt) ==
            (wrong == 0 ? "agree" : formatted("output at launch {}", wrong)));
}

}  // namespace
}  // namespace cuaudit::test
