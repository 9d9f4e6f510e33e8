// Runs random correct call sequences, one for each seed.
//
//   sequences run FIRST COUNT         prints, for each seed: the seed, a digest, failed calls and wrong buffers
//   sequences ordered FIRST COUNT     the same, with the copies of all threads made in the plan's order
//   sequences injections FIRST COUNT  prints, for each seed, what --inject needs to harm one copy of an ordered run
#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

#include "executor.h"
#include "generator.h"

static std::string api_name(const Step& copy) {
  static const char* const names[] = {"", "2D", "3D", "Peer", "ToSymbol", "FromSymbol", "2DToArray", "2DFromArray"};
  return std::string("cudaMemcpy") + names[static_cast<int>(copy.api)] + (copy.async ? "Async" : "");
}

static void print_injection(unsigned seed, std::map<std::string, int>& calls) {
  std::vector<std::string> candidates;
  for (const Step& step : generate(seed).steps) {
    if (step.action == Action::graph) ++calls["cudaMemcpy3DAsync"];
    if (step.action != Action::copy) continue;
    const std::string api = api_name(step);
    const int nth = ++calls[api];
    // --inject cannot harm a copy with an array.
    if (step.changes_every_word && step.api < Api::to_array) {
      candidates.push_back("api=" + api + ",nth=" + std::to_string(nth));
    }
  }
  const char* const harms[] = {"drop", "cut", "flip"};
  std::printf("%s:%s\n", harms[seed % 3], candidates.at(std::mt19937(seed)() % candidates.size()).c_str());
}

// What the threads of one sequence share.
struct Crew {
  bool ordered = false;
  std::atomic<int> copies_made{0};
  std::shared_mutex exclusive;  // many calls are illegal during a capture, or would wait for a gate
};

static void perform(LaneExecutor& executor, const Step& step, Crew& crew) {
  if (step.action == Action::graph || step.gate != Gate::none) {
    const std::lock_guard alone(crew.exclusive);
    return executor.perform(step);
  }
  const std::shared_lock among_others(crew.exclusive);
  executor.perform(step);
}

static LaneResult run_lane(const Plan& plan, int lane, Crew& crew) {
  std::shared_lock shared(crew.exclusive);
  LaneExecutor executor(plan.lanes[lane], lane);
  shared.unlock();
  int copies_before = 0;
  for (const Step& step : plan.steps) {
    const bool is_copy = step.action == Action::copy || step.action == Action::graph;
    if (step.lane == lane) {
      while (crew.ordered && is_copy && crew.copies_made != copies_before) std::this_thread::yield();
      perform(executor, step, crew);
      crew.copies_made += is_copy;
    }
    copies_before += is_copy;
  }
  shared.lock();
  return executor.finish();
}

static void run(unsigned seed, bool ordered) {
  const Plan plan = generate(seed);
  Crew crew;
  crew.ordered = ordered;
  std::vector<LaneResult> results(plan.lanes.size());
  std::vector<std::thread> threads;
  for (size_t lane = 1; lane < results.size(); lane++) {
    threads.emplace_back([&, lane] { results[lane] = run_lane(plan, lane, crew); });
  }
  LaneResult total = run_lane(plan, 0, crew);
  for (std::thread& thread : threads) thread.join();
  for (const LaneResult& result : results) {
    total.digest = mixed(total.digest, result.digest, 0);
    total.failed_calls += result.failed_calls;
    total.wrong_buffers += result.wrong_buffers;
  }
  std::printf("%u %08x %d %d\n", seed, total.digest, total.failed_calls, total.wrong_buffers);
  std::fflush(stdout);
}

// The driver returns a block to the system when its last buffer is freed, which would take most of each seed's time.
static bool keep_allocators_warm() {
  void* kept = nullptr;
  return cudaMalloc(&kept, 512) == cudaSuccess && cudaMallocHost(&kept, 512) == cudaSuccess &&
         cudaMallocManaged(&kept, 512) == cudaSuccess && cudaMallocAsync(&kept, 512, nullptr) == cudaSuccess;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::string mode = argv[1];
  const unsigned first = std::stoul(argv[2]), end = first + std::stoul(argv[3]);
  if (mode == "injections") {
    std::map<std::string, int> calls;
    for (unsigned seed = first; seed < end; seed++) print_injection(seed, calls);
    return 0;
  }
  if (!keep_allocators_warm()) return 1;
  for (unsigned seed = first; seed < end; seed++) run(seed, mode == "ordered");
}
