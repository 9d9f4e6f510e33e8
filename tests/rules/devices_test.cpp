// Programs with several GPUs and contexts.
#include <gtest/gtest.h>

#include "core/state/hazards.h"
#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

constexpr Status illegal_address{700};
constexpr Status peer_access_unsupported{217};

class Devices : public testing::Test, protected Program {
 protected:
  const Endpoint first_ = use_device(0).allocate();
  const Endpoint second_ = use_device(1).allocate();
};

TEST_F(Devices, EachKernelUsesItsOwnMemoryOrManagedMemory) {
  use_device(0).launch(first_);
  const Endpoint managed = allocate(Memory::managed);
  use_device(1).launch(second_);
  launch(managed);
  wait_for_device();
  EXPECT_EQ(alarms(), "");
}

TEST_F(Devices, MemoryOfAnotherGpuIsAWarning) {
  const SiteId site = use_device(1).launch(first_);
  EXPECT_EQ(alarms(), "warning[wrong-device]");
  EXPECT_EQ(finding(Rule::wrong_device).site, site);
}

TEST_F(Devices, AFaultMakesItAnErrorAndFoldsUnderIt) {
  const SiteId site = use_device(1).launch(first_);
  const Tick faulting = tick();
  launch(second_);
  feed(Progress{Progress::Occasion::fault, {{0, faulting}}});
  wait_for_device(illegal_address);
  EXPECT_EQ(alarms(), "error[wrong-device]");
  EXPECT_EQ(finding(Rule::kernel_fault).site, site);
  EXPECT_EQ(finding(Rule::kernel_fault).causes.at(0).finding, finding(Rule::wrong_device).id);
}

TEST_F(Devices, AnUnrelatedFaultOnTheSameBufferStaysApart) {
  use_device(1).launch(first_);
  call(Api::api_cudaMemset, Fill{first_, {2 * buffer_size}}, Status::invalid_value);
  EXPECT_EQ(alarms(), "warning[wrong-device] error[out-of-bounds]");
}

TEST_F(Devices, ResettingAPrimaryContextWaitsForNoOtherGpu) {
  use_device(1).launch(second_);
  copy_async(allocate(Memory::pinned), second_);
  use_device(0).call(Api::api_cuDevicePrimaryCtxReset_v2, Reset{.device = 0});
  EXPECT_EQ(alarms(), "warning[unsynced-copy]");
}

TEST_F(Devices, PeerAccessAllowsIt) {
  use_device(1).call(Api::api_cudaDeviceEnablePeerAccess, EnablePeer{});
  launch(first_);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Devices, PeerAccessThatWasAlreadyOnAllowsIt) {
  use_device(1).call(Api::api_cudaDeviceEnablePeerAccess, EnablePeer{}, Status::peer_already_enabled);
  launch(first_);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Devices, PeerAccessThatWasRefusedDoesNot) {
  use_device(1).call(Api::api_cudaDeviceEnablePeerAccess, EnablePeer{}, peer_access_unsupported);
  launch(first_);
  EXPECT_EQ(finding(Rule::wrong_device).count, 1U);
}

TEST_F(Devices, TheGpuThatReportsAFaultDoesNotSingleOutItsOwnKernel) {
  use_device(0).launch(first_);
  use_device(1).launch(second_);
  wait_for_device(illegal_address);
  EXPECT_EQ(std::get<facts::KernelFault>(finding(Rule::kernel_fault).facts).suspect_count, 2);
}

TEST_F(Devices, WorkOnOneIsNotBesideWorkOnAnother) {
  use_device(0).launch(first_);
  EXPECT_FALSE(state::stream_hazards(state(), use_device(1).now).work_beside);
  use_device(0).create_stream();
  EXPECT_TRUE(state::stream_hazards(state(), now).work_beside);
}

TEST_F(Devices, PoolMemoryLiesOnTheDeviceThatItsPointerNames) {
  const Range range{Address{0x300000000}, buffer_size};
  use_device(0).call(Api::api_cudaMallocAsync, Allocate{.kind = AllocationKind::pooled, .range = range, .device = 1});
  EXPECT_EQ(state().buffers.live_at(range.begin)->device, 1);
}

TEST_F(Devices, AnAdapterMayWriteEveryBufferOfAContextWithSynchronousMemoryOperations) {
  const Endpoint host = allocate(Memory::pinned);
  use_device(0).call(Api::api_cuCtxSetFlags, Export{.whole_context = true});
  for (const Endpoint& received : {first_, allocate()}) copy_async(host, received);
  wait_for_device();
  EXPECT_EQ(alarms(), "");
  use_device(1).copy_async(host, second_);
  wait_for_device();
  EXPECT_EQ(alarms(), "warning[uninitialized-read]");
}

TEST_F(Devices, TheEndOfAPrimaryContextLeavesACreatedOneOnTheSameGpu) {
  now.context = Handle{0x999};
  call(Api::api_cuCtxCreate_v2, Order{Ordering::create_context, now.context});
  const Endpoint kept = allocate();
  call(Api::api_cuDevicePrimaryCtxRelease_v2, Reset{.device = 1});
  launch(kept);
  EXPECT_EQ(alarms(), "");
  launch(second_);
  EXPECT_EQ(alarms(), "warning[use-after-free]");
}

TEST_F(Devices, AResetLeavesTheOtherGpusBuffers) {
  use_device(0).call(Api::api_cudaDeviceReset, Reset{now.context, 0});
  use_device(1).launch(second_);
  EXPECT_EQ(alarms(), "");
  use_device(0).launch(first_);
  EXPECT_EQ(alarms(), "warning[use-after-free]");
}

TEST_F(Devices, DestroyingAContextLeavesAnotherOnTheSameGpu) {
  now.context = Handle{0x999};
  const Endpoint doomed = allocate();
  call(Api::api_cuCtxDestroy_v2, Reset{now.context});
  use_device(1).launch(second_);
  EXPECT_EQ(alarms(), "");
  launch(doomed);
  EXPECT_EQ(alarms(), "warning[use-after-free]");
}

TEST_F(Devices, TheLegacyStreamsOfTwoContextsAreUnordered) {
  use_device(0).launch(first_);
  use_device(1).copy_async(allocate(Memory::pinned), first_);
  wait_for_device();
  EXPECT_EQ(alarms(), "warning[stream-race]");
}

TEST_F(Devices, AnEventOrdersThem) {
  use_device(0).launch(first_);
  record(Handle{7});
  use_device(1).queue_wait(Handle{7});
  copy_async(allocate(Memory::pinned), first_);
  wait_for_device();
  EXPECT_EQ(alarms(), "");
}

TEST_F(Devices, SoDoesACopyBetweenThemInALegacyStream) {
  use_device(0).launch(first_);
  use_device(1).copy_async(second_, first_);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Devices, ACopyBetweenThemInAnotherStreamDoesNot) {
  use_device(0).launch(first_);
  use_device(1).create_stream();
  copy_async(second_, first_);
  EXPECT_EQ(alarms(), "warning[stream-race]");
}

TEST_F(Devices, AWaitCoversOnlyItsOwnGpu) {
  use_device(0).launch(first_);
  copy_async(allocate(Memory::pinned), first_);
  use_device(1).wait_for_device();
  EXPECT_EQ(alarms(), "warning[unsynced-copy]");
  use_device(0).wait_for_device();
  EXPECT_EQ(alarms(), "");
}

}  // namespace
}  // namespace cuaudit::test
