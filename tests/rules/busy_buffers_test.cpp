// A buffer that is given to kernel after kernel, as a pool's block is, takes short cuts. Findings must not suffer.
#include <gtest/gtest.h>

#include <span>

#include "core/state/state.h"
#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

// Each from a site and at an offset of its own. Returns the sites.
std::vector<SiteId> launch_slices(Program& program, Endpoint buffer, int count) {
  std::vector<SiteId> sites;
  for (int i = 0; i < count; i++) {
    buffer.address = buffer.address + 256;
    sites.push_back(program.launch(buffer));
  }
  return sites;
}

TEST(BusyBuffer, ACopyStillRacesWithItsLastKernel) {
  for (const bool waits : {false, true}) {
    Program program;
    const Endpoint buffer = program.allocate();
    const Endpoint other = program.allocate();
    const Handle copies = program.create_stream();
    program.create_stream();
    launch_slices(program, buffer, 100);
    program.wait_for_stream();
    const SiteId last = launch_slices(program, buffer, 1).back();
    if (waits) program.wait_for_stream();
    program.on(copies).copy_async(other, buffer);
    ASSERT_EQ(program.alarms(), waits ? "" : "warning[stream-race]");
    if (waits) continue;
    EXPECT_EQ(std::get<facts::StreamRace>(program.finding(Rule::stream_race).facts).earlier_site, last);
  }
}

TEST(BusyBuffer, AKernelStillRacesWithACopyBetweenKernels) {
  Program program;
  const Endpoint buffer = program.allocate();
  const Endpoint other = program.allocate();
  const Handle kernels = program.create_stream();
  launch_slices(program, buffer, 100);
  program.record(Handle{7});
  program.create_stream();
  program.queue_wait(Handle{7});
  program.copy_async(buffer, other);
  ASSERT_EQ(program.alarms(), "");
  program.on(kernels).launch(buffer);
  EXPECT_EQ(program.alarms(), "warning[stream-race]");
}

TEST(BusyBuffer, ItsHistoryKeepsTheFirstAndLastStepsInOrder) {
  for (const int launches : {10, 11, 17, 200, 1003}) {
    Program program;
    const Endpoint buffer = program.allocate();
    const std::vector<SiteId> sites = launch_slices(program, buffer, launches);
    program.free(buffer);
    const BufferHistory& history = program.record().buffers.begin()->second;
    std::vector<SiteId> expected(sites.begin(), sites.begin() + 5);
    expected.insert(expected.end(), sites.end() - 5, sites.end());
    std::vector<SiteId> kept;
    for (const Step& step : std::span(history.steps).subspan(1, 10)) kept.push_back(step.site);
    EXPECT_EQ(kept, expected) << launches;
    EXPECT_EQ(history.steps.back().action, Action::freed);
    EXPECT_EQ(history.omitted, static_cast<std::uint64_t>(launches) - 10);
  }
}

// As a lambda does that captures a struct of all the program's fields.
Launch lambda_on(std::span<const Endpoint> fields) {
  Launch launch{.kernel = "k(lambda)", .arguments_known = true};
  for (const Endpoint& field : fields)
    launch.arguments.push_back({.passing = Passing::member, .value = raw(field.address)});
  return launch;
}

TEST(BusyBuffer, EachFieldOfALambdaKeepsItsLatestLaunch) {
  Program program;
  const std::array fields{program.allocate(), program.allocate()};
  SiteId last{};
  for (int i = 0; i < 200; i++) last = program.call(Api::api_cudaLaunchKernel, lambda_on(fields));
  for (const Endpoint& field : fields) {
    const state::Buffer& buffer = *program.state().buffers.live_at(field.address);
    EXPECT_EQ(buffer.last_writer, last);
    EXPECT_EQ(buffer.last_write, program.tick());
    ASSERT_EQ(buffer.accesses.end() - buffer.accesses.begin(), 1);
    EXPECT_EQ(buffer.accesses.begin()->site, last);
    EXPECT_EQ(buffer.accesses.begin()->epoch.tick, program.tick());
    EXPECT_EQ(buffer.written.longest_gap(buffer.range()).size, 0);
  }
}

TEST(Arguments, AParameterBehindAStructIsStillJudged) {
  Program program;
  const std::array fields{program.allocate()};
  const Endpoint freed = program.allocate();
  program.free(freed);
  Launch launch = lambda_on(fields);
  launch.arguments.push_back(Program::kernel_on(freed).arguments.front());
  program.call(Api::api_cudaLaunchKernel, launch);
  EXPECT_EQ(program.alarms(), "warning[use-after-free]");
}

TEST(ManyBuffers, AFreedOneIsNotFoundAgain) {
  Program program;
  std::vector<Endpoint> buffers(1000);
  for (Endpoint& buffer : buffers) program.launch(buffer = program.allocate());
  program.wait_for_device();
  program.free(buffers[500]);
  program.launch(buffers[499]);
  ASSERT_EQ(program.alarms(), "");
  program.launch(buffers[500]);
  EXPECT_EQ(program.alarms(), "warning[use-after-free]");
}

TEST(ManySites, AFaultIsBlamedOnTheLatestLaunch) {
  Program program;
  const Endpoint buffer = program.allocate();
  launch_slices(program, buffer, 100);
  program.wait_for_device();
  const SiteId last = program.launch(buffer);
  program.wait_for_device(Status{700});
  EXPECT_EQ(program.finding(Rule::kernel_fault).site, last);
}

}  // namespace
}  // namespace cuaudit::test
