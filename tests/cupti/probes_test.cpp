// Gates, deadlines and summaries on a model of a GPU whose streams share hardware queues.
#include "tests/cupti/gpu_process.h"

namespace cuaudit::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

constexpr std::size_t large = 256 << 10;

class Probes : public GpuProcess {};
INSTANTIATE_TEST_SUITE_P(ByDefaultAndDeep, Probes, testing::Bool());

TEST_P(Probes, KernelsThatWaitForEachOtherMeetInOneHardwareQueue) {
  start_gpu(1);
  float* data = allocate(100);
  constexpr int count = 12;
  std::atomic<int> arrived{0};
  for (int i = 0; i < count; i++)
    launch(new_stream(), data, [&, first = true]() mutable {
      if (std::exchange(first, false)) *data = static_cast<float>(++arrived);
      return arrived == count;
    });
  EXPECT_TRUE(synchronize());
  EXPECT_THAT(alarms(), IsEmpty());
}

TEST_P(Probes, NothingComesBetweenDependentLaunches) {
  start_gpu();
  float* data = allocate(100);
  CUstream stream = new_stream();
  std::atomic<bool> released{false};
  launch(stream, data, [&] { return released.load(); });
  const int launches = driver_.own_launches;
  launch(stream, data, writes(data, 25), 1, true);
  EXPECT_EQ(driver_.own_launches, launches);
  EXPECT_THAT(session_.breadcrumbs.read(), IsEmpty());
  released = true;
  EXPECT_TRUE(synchronize());
}

TEST_P(Probes, APipelineIsVerifiedWhateverTheNumberOfQueues) {
  start_gpu(2);
  constexpr std::size_t slices = 6;
  constexpr std::size_t length = large / sizeof(float);
  float *data = allocate(slices * large), *in = pinned(slices * large), *out = pinned(slices * large);
  for (std::size_t at = 0; at < slices * length; at += length) {
    CUstream stream = new_stream();
    copy(stream, data + at, in + at, large);
    launch(stream, data + at, [=] { return data[at] = -1, true; });
    copy(stream, out + at, data + at, large);
  }
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(copies(Verdict::verified), 2 * slices);
  EXPECT_THAT(alarms(), IsEmpty());
}

TEST_P(Probes, ABurstOfCopiesIsVerifiedByOneKernel) {
  start_gpu();
  float *data = allocate(large), *in = pinned(large);
  CUstream stream = new_stream();
  const int launches = driver_.own_launches;
  for (std::size_t at = 0; at < 64 * 256; at += 256) copy(stream, data + at, in + at, 1024);
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(copies(Verdict::verified), 64);
  EXPECT_EQ(driver_.own_launches, launches + 1);
}

TEST_P(Probes, CopiesBesideAKernelThatFillsTheGpuAreReadBack) {
  start_gpu();
  float *data = allocate(large), *lost = allocate(large), *in = pinned(large);
  ASSERT_TRUE(synchronize());
  std::atomic<bool> released{false};
  fill_gpu(released);
  CUstream stream = new_stream();
  copy(stream, lost, in, large, false);
  copy(stream, data, in, large, true, &released);
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(copies(Verdict::verified), 1);
  EXPECT_THAT(alarms(), ElementsAre(Field(&Finding::rule, Rule::noop_copy)));
}

TEST_P(Probes, AKernelThatALaterOneStarvesIsGivenUp) {
  start_gpu();
  float *data = allocate(large), *in = pinned(large);
  CUstream stream = new_stream();
  std::atomic<bool> started{false}, released{false};
  launch(stream, nullptr, [&] { return started.load(); });
  copy(stream, data, in, large);
  fill_gpu(released);
  started = true;
  copy(stream, data, in, sizeof(float), true, &released);
  EXPECT_TRUE(synchronize());
  EXPECT_EQ(copies(Verdict::busy), 1);
}

TEST_P(Probes, ASideStreamThatHoldsUpAnotherOfTheProgramsIsLetGo) {
  start_gpu(2);
  float *data = allocate(large), *in = pinned(large);
  // Streams get the queues in turn, so the side stream shares one with the producer, and the consumer does not.
  CUstream consumer = new_stream(), producer = new_stream();
  std::atomic<bool> produced{false};
  for (CUstream stream : {producer, consumer}) driver_.gpu->submit(stream, [] { return true; });
  launch(consumer, nullptr, [&] { return produced.load(); });
  copy(consumer, data, in, large);
  launch(producer, nullptr, [&] { return produced = true; });
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(copies(Verdict::busy), 1);

  produced = false;
  launch(consumer, nullptr, [&] { return produced.load(); });
  copy(consumer, data, in, large);
  launch(producer, nullptr, [&] { return produced = true; });
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(copies(Verdict::verified), 1);
}

TEST_P(Probes, CopiesOnANearlyFullGpuAreReadBack) {
  start_gpu();
  driver_.free_memory = 20 << 20;
  constexpr std::size_t bytes = 3 << 20;
  float *data = allocate(bytes), *in = pinned(bytes), *out = pinned(bytes);
  std::vector<CUstream> streams(24);
  for (CUstream& stream : streams) stream = new_stream();
  copy(streams.front(), data, in, bytes);
  ASSERT_TRUE(synchronize());
  for (CUstream stream : streams) copy(stream, out, data, bytes);
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(copies(Verdict::verified), 25);
  EXPECT_EQ(driver_.own_launches, 0);
}

TEST_P(Probes, NoKernelIsLaunchedWhileAnotherContextHasTheGpu) {
  start_gpu();
  std::atomic<bool> released{false};
  float *data = allocate(large), *in = pinned(large);
  driver_.current_context = Handle{0x200};
  launch(new_stream(), nullptr, [&] { return released.load(); });
  driver_.current_context = FakeDriver::context;
  CUstream stream = new_stream();
  const int launches = driver_.own_launches;
  copy(stream, data, in, large, true, &released);
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(copies(Verdict::verified), 1);
  EXPECT_EQ(driver_.own_launches, launches);
}

TEST_P(Probes, TheLastUploadOfAPipelineOnSlicesIsKnownToHaveDoneNothing) {
  constexpr std::size_t slices = 12;
  constexpr std::size_t count = large / sizeof(float);
  start_gpu();
  float *data = allocate(slices * large), *in = pinned(slices * large);
  for (std::size_t slice = 0; slice < slices; slice++) {
    CUstream stream = new_stream();
    copy(stream, data + slice * count, in + slice * count, large, slice + 1 != slices);
    launch(stream, data + slice * count, writes(data + slice * count, count));
  }
  ASSERT_TRUE(synchronize());
  EXPECT_THAT(alarms(), testing::Contains(Field(&Finding::rule, Rule::noop_copy)));
}

TEST_P(Probes, AnotherGpusMemoryIsHashedByThatGpu) {
  constexpr std::size_t bytes = 3 << 20;
  start_gpu();
  driver_.current_context = FakeDriver::context_on_next_gpu;
  float *kept = allocate(bytes), *lost = allocate(bytes);
  driver_.current_context = FakeDriver::context;
  float* in = pinned(bytes);
  CUstream stream = new_stream();
  copy(stream, kept, in, bytes);
  copy(stream, lost, in, bytes, false);
  EXPECT_EQ(driver_.current_context, FakeDriver::context);
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(driver_.latest_launch_context, FakeDriver::context_on_next_gpu);
  EXPECT_EQ(copies(Verdict::verified), 1);
  EXPECT_THAT(alarms(), ElementsAre(Field(&Finding::rule, Rule::noop_copy)));
}

TEST_P(Probes, NorWhileThereIsManagedMemoryWithoutConcurrentAccess) {
  start_gpu();
  driver_.concurrent_managed_access = false;
  float *data = allocate(large - 8), *in = pinned(large);
  CUstream stream = new_stream();
  copy(stream, data, in, large - 8);
  ASSERT_TRUE(synchronize());
  const int launches = driver_.own_launches;
  EXPECT_GT(launches, 0);

  allocate(100, "cuMemAllocManaged", CU_MEMORYTYPE_UNIFIED);
  EXPECT_EQ(driver_.context_waits, 1);
  allocate(100);
  launch(stream, data, writes(data, 25));
  copy(stream, in, data, large - 8);
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(driver_.own_launches, launches);
  EXPECT_EQ(copies(Verdict::verified), 2);
}

TEST_P(Probes, AnOverrunIsFoundAtAWait) {
  start_gpu();
  float* data = allocate(100);
  launch(new_stream(), data, writes(data, 26));
  ASSERT_TRUE(synchronize());
  EXPECT_THAT(alarms(), ElementsAre(Field(&Finding::rule, Rule::kernel_overrun)));
}

TEST_P(Probes, AndIsNotBlamedOnTheNextLaunch) {
  start_gpu();
  float* data = allocate(100);
  CUstream stream = new_stream();
  launch(stream, data, writes(data, 26));
  launch(stream, data, writes(data, 25));
  ASSERT_TRUE(synchronize());
  ASSERT_EQ(alarms().size(), 1);
  EXPECT_EQ(std::get<facts::KernelOverrun>(alarms()[0].facts).launch.number, 1);
}

TEST_P(Probes, AndIsFoundWhenTheBufferIsFreedOrTheStreamDestroyedFirst) {
  start_gpu();
  float *freed = allocate(100), *kept = allocate(100);
  CUstream stream = new_stream();
  launch(stream, freed, writes(freed, 26));
  call("cuMemFree_v2", freed, Status::success, [&] { driver_.gpu->wait(); });
  launch(stream, kept, writes(kept, 26));
  call("cuStreamDestroy_v2", stream);
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(alarms().size(), 2);
}

class DeepProbes : public Probes {};
INSTANTIATE_TEST_SUITE_P(Deep, DeepProbes, testing::Values(true));

TEST_P(DeepProbes, NewMemoryIsPoisonedBeforeItsFirstUse) {
  start_gpu();
  CUstream stream = new_stream();
  float* out = pinned(4096);
  for (float* data : {allocate(4096), allocate(4096, "cuMemAllocAsync", CU_MEMORYTYPE_DEVICE, stream)}) {
    launch(stream, data, writes(data, 512));
    copy(stream, out, data, 4096);
  }
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(out[511], 512);
  EXPECT_TRUE(std::isnan(out[512]));
  EXPECT_THAT(alarms(), testing::Contains(Field(&Finding::rule, Rule::uninitialized_read)));
  EXPECT_EQ(unchecked(Omission::unprepared_buffers) + unchecked(Omission::skipped_buffers), 0);
}

TEST_P(DeepProbes, AllocationsBesideAKernelThatFillsTheGpuGoWithoutPoisonAndAreCounted) {
  start_gpu();
  CUstream stream = new_stream();
  float* in = pinned(400);
  allocate(100);
  ASSERT_TRUE(synchronize());
  std::atomic<bool> released{false};
  fill_gpu(released);
  float *plain = allocate(400), *pooled = allocate(400, "cuMemAllocAsync", CU_MEMORYTYPE_DEVICE, stream);
  copy(stream, plain, in, 400);
  copy(stream, pooled, in, 400, true, &released);
  ASSERT_TRUE(synchronize());
  for (float* data : {plain, pooled}) {
    EXPECT_EQ(data[99], 100);
    launch(stream, data, writes(data, 100));
  }
  ASSERT_TRUE(synchronize());
  EXPECT_THAT(alarms(), IsEmpty());
  EXPECT_EQ(unchecked(Omission::unprepared_buffers), 2);
}

TEST_P(DeepProbes, PaddingNeverDoublesAPageOrTakesMuchOfTheFreeMemory) {
  start_gpu();
  driver_.free_memory = 200 << 20;
  allocate(2 << 20);
  EXPECT_EQ(allocated_.load(), 2 << 20);
  allocate(4 << 20);
  EXPECT_GT(allocated_.load(), 4 << 20);
  allocate(4 << 20);
  EXPECT_EQ(allocated_.load(), 4 << 20);
  EXPECT_TRUE(synchronize());
}

TEST_P(DeepProbes, TheHostWritesTheRedzoneOfManagedMemory) {
  start_gpu();
  float* data = allocate(100, "cuMemAllocManaged", CU_MEMORYTYPE_UNIFIED);
  EXPECT_EQ(driver_.own_launches, 0);
  CUstream stream = new_stream();
  launch(stream, data, writes(data, 25));
  ASSERT_TRUE(synchronize());
  EXPECT_THAT(alarms(), IsEmpty());
  launch(stream, data, writes(data, 26));
  ASSERT_TRUE(synchronize());
  EXPECT_THAT(alarms(), ElementsAre(Field(&Finding::rule, Rule::kernel_overrun)));
}

}  // namespace
}  // namespace cuaudit::test
