// The parts that several threads use at once. Most telling under ThreadSanitizer.
#include <gtest/gtest.h>

#include <latch>
#include <thread>

#include "core/journal/reader.h"
#include "core/platform/heap.h"
#include "core/record/session.h"
#include "tests/probe/samples.h"
#include "tests/support/temporary_folder.h"

namespace cuaudit::test {
namespace {

constexpr std::uint32_t thread_count = 4;

void on_each_thread(const std::function<void(std::uint32_t)>& work) {
  std::latch start(thread_count);
  std::array<std::jthread, thread_count> threads;
  for (std::uint32_t thread = 0; thread < thread_count; thread++) {
    threads.at(thread) = std::jthread([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
}

TEST(Threads, EachTaskOfAJobRunsOnce) {
  on_each_thread([](std::uint32_t) {
    for (std::size_t count = 0; count < 200; count++) {
      std::vector<int> runs(count);
      {
        const platform::Job job(count, [&](std::size_t task) { runs[task]++; });
      }
      ASSERT_EQ(runs, std::vector<int>(count, 1));
    }
  });
}

TEST(Threads, AnyThreadCanWaitForAnothersJob) {
  if (platform::usable_processors() == 1) GTEST_SKIP() << "one processor";
  std::atomic<std::size_t> done{0};
  const platform::Job job(5000, [&](std::size_t) { done++; });
  on_each_thread([&](std::uint32_t) {
    platform::finish_jobs();
    EXPECT_EQ(done, 5000U);
  });
}

TEST(Threads, DigestersShareThePool) {
  const std::vector<std::byte> bytes = random_bytes(1100 * probe::chunk_size + 7);
  const Sums expected = host_sums(bytes, {{bytes.size()}});
  on_each_thread([&](std::uint32_t thread) {
    for (std::size_t round = 0; round < 4; round++) {
      const std::size_t cut = bytes.size() / 2 + 1000 * round + thread;
      probe::Digester digester(bytes.size());
      digester.add(std::span(bytes).first(cut));
      digester.add(std::span(bytes).subspan(cut));
      ASSERT_EQ(sums_of(digester.finish()), expected);
    }
  });
}

TEST(Threads, CollidingHeapBlocksAreForgottenButNeverWrong) {
  std::atomic<int> known = 0;
  on_each_thread([&](std::uint32_t thread) {
    // At this distance the threads' blocks compete for the same entries.
    const Address begin{0x500000000000 + (std::uint64_t{thread} << 40U)};
    std::mt19937_64 random(thread);
    for (int round = 0; round < 20000; round++) {
      const Range block{begin, 1 + random() % (2UL << (random() % 20))};
      platform::heap::note(as_pointer(begin), block.size);
      const std::optional<Range> found = platform::heap::block_at(begin + random() % block.size);
      platform::heap::forget(as_pointer(begin));
      ASSERT_EQ(found.value_or(block), block);
      known += found.has_value() ? 1 : 0;
    }
  });
  EXPECT_GT(known, 0);
}

TEST(Threads, EqualTextsAreInternedOnce) {
  std::array<std::vector<const char*>, thread_count> interned;
  on_each_thread([&](std::uint32_t thread) {
    for (int i = 0; i < 3000; i++) interned.at(thread).push_back(intern("kernel " + std::to_string(i)).data());
  });
  for (const auto& each : interned) EXPECT_EQ(each, interned[0]);
}

// Takes a place in its stream's queue, and ends when the test says so.
class QueuedCheck final : public probe::PendingCheck {
 public:
  explicit QueuedCheck(CopyId copy_id, const bool* ended = nullptr) : copy_id_(copy_id), ended_(ended) {}

  [[nodiscard]] bool ready() const override { return ended_ == nullptr || *ended_; }
  [[nodiscard]] unsigned operations() const override { return 1; }
  void finish(probe::Complete complete) override { complete({.copy_id = copy_id_, .skip_reason = Verdict::busy}); }

 private:
  CopyId copy_id_;
  const bool* ended_;
};

TEST(PendingVerifications, AStreamThatStandsStillIsRefusedMoreAndHoldsUpNoOther) {
  std::vector<CopyId> finished;
  record::PendingVerifications pending([&](const Completion& each) { finished.push_back(each.copy_id); });
  const record::StreamKey held{.stream = Handle{1}};
  const record::StreamKey other{.stream = Handle{2}};
  constexpr unsigned limit = record::PendingVerifications::operation_limit_behind_host;
  bool ended = false;
  for (unsigned i = 0; i < limit; i++) {
    ASSERT_TRUE(pending.make_room(held, true));
    pending.add(held, std::make_unique<QueuedCheck>(CopyId{i + 1}, &ended));
  }
  EXPECT_FALSE(pending.make_room(held, true));
  EXPECT_TRUE(pending.make_room(other, true));
  pending.add(other, std::make_unique<QueuedCheck>(CopyId{100}));
  pending.collect_all();
  EXPECT_EQ(finished, std::vector{CopyId{100}});

  ended = true;
  EXPECT_TRUE(pending.make_room(held, true));
  EXPECT_EQ(finished.size(), limit + 1);
  EXPECT_TRUE(pending.empty());
}

class SharedSession : public testing::Test {
 protected:
  [[nodiscard]] ProcessRecord journal() const { return journal::read_journal(session_.writer.path()); }

  TemporaryFolder folder_;
  record::Session session_{{.log = "wanted"}, folder_.path(), false};
};

TEST_F(SharedSession, EveryCallAndVerdictIsCountedOnce) {
  constexpr std::uint64_t rounds = 200;
  on_each_thread([&](std::uint32_t) {
    const std::uint32_t thread = session_.take_thread_number();
    const SiteId site = session_.sites.number("cudaMemcpy", false, {});
    for (std::uint64_t round = 0; round < rounds; round++) {
      const Copy copy{.to = {DeclaredKind::device, Address{0x10000} + thread * 64},
                      .from = {DeclaredKind::host, Address{0x20000}},
                      .shape = {64},
                      .copy_id = session_.take_copy_ids(1)};
      session_.writer.set_open_call(thread, site);
      session_.feed(Call{
          .api = Api::api_cudaMemcpy, .entered = session_.now(), .thread = thread, .site = site, .operation = copy});
      session_.writer.set_open_call(thread, SiteId::none);
      session_.pending.add({.stream = Handle{thread % 2}}, std::make_unique<QueuedCheck>(copy.copy_id));
      if (round % 3 == 0) session_.pending.collect_some();
      if (round % 7 == 0) session_.pending.collect_all();
      session_.add_notice("a notice that every thread adds");
    }
  });
  session_.pending.collect_all();

  EXPECT_TRUE(session_.pending.empty());
  const ProcessRecord record = journal();
  EXPECT_EQ(record.totals.calls, thread_count * rounds);
  ASSERT_EQ(record.copies.size(), 1U);
  EXPECT_EQ(record.copies[0].copies[raw(Verdict::busy)], thread_count * rounds);
  EXPECT_EQ(record.process.notices.size(), 1U);
  EXPECT_TRUE(record.open_calls.empty());
}

TEST_F(SharedSession, EachStackGetsOneNumber) {
  constexpr std::size_t stack_count = 100;
  const Address code = address_of(reinterpret_cast<const void*>(&on_each_thread));
  std::array<std::vector<SiteId>, thread_count> numbers;
  on_each_thread([&](std::uint32_t thread) {
    for (std::size_t i = 0; i < stack_count; i++) {
      numbers.at(thread).push_back(session_.sites.number("cudaFree", false, {code + i, code}));
    }
  });

  for (const std::vector<SiteId>& each : numbers) EXPECT_EQ(each, numbers[0]);
  const ProcessRecord record = journal();
  EXPECT_EQ(record.modules.size(), 1U);
  ASSERT_EQ(record.stacks.size(), stack_count);
  for (std::size_t i = 0; i < stack_count; i++) {
    const std::vector<ReturnAddress>& frames = record.stacks.at(numbers[0][i]).frames;
    EXPECT_EQ(frames.at(0).offset - frames.at(1).offset, i);
  }
}

}  // namespace
}  // namespace cuaudit::test
