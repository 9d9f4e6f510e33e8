// Random correct programs with several threads and streams, on the model of a GPU.
#include <random>

#include "tests/cupti/gpu_process.h"

namespace cuaudit::test {
namespace {

class Sequences : public GpuProcess {
 protected:
  // One stream and its buffer, every element of which holds `expected` once the stream's work is done.
  struct Lane {
    CUstream stream = nullptr;
    std::size_t count = 0;
    float *data = nullptr, *host = nullptr;
    float expected = 0;
    bool pooled = false;
  };

  void renew(Lane& lane, bool pooled) {
    if (lane.pooled) call("cuMemFreeAsync", std::pair(lane.data, lane.stream));
    if (lane.data != nullptr && !lane.pooled)
      call("cuMemFree_v2", lane.data, Status::success, [&] { EXPECT_TRUE(driver_.gpu->wait()); });
    lane.pooled = pooled;
    lane.data = allocate(lane.count * sizeof(float), pooled ? "cuMemAllocAsync" : "cuMemAlloc_v2", CU_MEMORYTYPE_DEVICE,
                         lane.stream);
    ASSERT_TRUE(synchronize(lane.stream));
    std::fill_n(lane.host, lane.count, ++lane.expected);
    copy(lane.stream, lane.data, lane.host, lane.count * sizeof(float));
    add_one(lane);
  }

  void add_one(Lane& lane) {
    lane.expected++;
    launch(lane.stream, lane.data, [values = std::span(lane.data, lane.count)] {
      for (float& value : values) value++;
      return true;
    });
  }

  void check(Lane& lane) {
    copy(lane.stream, lane.host, lane.data, lane.count * sizeof(float));
    ASSERT_TRUE(synchronize(lane.stream));
    EXPECT_EQ(std::count(lane.host, lane.host + lane.count, lane.expected), lane.count);
  }

  void run(unsigned seed) {
    std::mt19937 random(seed);
    std::array<Lane, 3> lanes{{{.count = 25}, {.count = 1024}, {.count = 20000}}};
    for (Lane& lane : lanes) {
      lane.stream = new_stream();
      lane.host = pinned(lane.count * sizeof(float));
      renew(lane, false);
    }
    for (int step = 0; step < 60; step++) {
      Lane& lane = lanes.at(random() % lanes.size());
      const auto choice = random() % 8;
      if (choice < 4) add_one(lane);
      if (choice == 4) synchronize(lane.stream);
      if (choice == 5 || choice == 6) check(lane);
      if (choice == 7) renew(lane, random() % 2 == 0);
    }
    for (Lane& lane : lanes) check(lane);
  }
};

INSTANTIATE_TEST_SUITE_P(ByDefaultAndDeep, Sequences, testing::Bool());

TEST_P(Sequences, GiveTheirOwnResultsWithNoAlarm) {
  start_gpu(3);
  run(0);
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 1; seed <= 3; seed++) {
      threads.emplace_back([this, seed] {
        record::Recorder recorder(session_);
        own_recorder = &recorder;
        run(seed);
      });
    }
  }
  ASSERT_TRUE(synchronize());
  for (const Finding& finding : alarms()) ADD_FAILURE() << info(finding.rule).id;
  EXPECT_GT(copies(Verdict::verified), 0);
  EXPECT_EQ(copies(Verdict::mismatch) + copies(Verdict::raced) + copies(Verdict::unfinished), 0);
}

}  // namespace
}  // namespace cuaudit::test
