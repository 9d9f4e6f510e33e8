// What a launch of a graph is taken to do, and what orders it.
#include <gtest/gtest.h>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

constexpr Handle graph{9};
constexpr const char* race = "warning[stream-race]";

class Graphs : public testing::Test, protected Program {
 protected:
  void build(GraphBuild nodes) {
    nodes.graph = graph;
    nodes.complete = true;
    call(Api::api_cuGraphInstantiateWithFlags, std::move(nodes));
  }
  void launch_graph() { call(Api::api_cudaGraphLaunch, GraphLaunch{graph}); }

  const Endpoint data_ = allocate();
  const Endpoint other_ = allocate();
  const Handle first_ = create_stream();
  const Handle second_ = create_stream();
};

TEST_F(Graphs, TheLastOfThousandsOfKernelsStillRaces) {
  std::vector<Launch> kernels(5000, kernel_on(allocate()));
  kernels.push_back(kernel_on(data_));
  build({.launches = kernels});
  launch_graph();
  on(first_).copy_async(other_, data_);
  EXPECT_EQ(alarms(), race);
}

TEST_F(Graphs, ALaunchFollowsTheOneBeforeItInAnyStream) {
  build({.launches = {kernel_on(data_)}});
  launch_graph();
  on(first_);
  launch_graph();
  copy_async(other_, data_);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Graphs, AWaitNodeOrdersTheGraph) {
  constexpr Handle event{7};
  launch(other_);
  build({.launches = {kernel_on(data_)}, .awaited_events = {event}});
  copy_async(data_, other_);
  record(event);
  on(first_);
  launch_graph();
  EXPECT_EQ(alarms(), "");
}

TEST_F(Graphs, AnEditedKernelUsesItsNewArguments) {
  build({.launches = {kernel_on(data_)}});
  build({.launches = {kernel_on(other_)}, .edits = true});
  free(data_);
  launch_graph();
  EXPECT_EQ(alarms(), "");
  on(first_).copy_async(allocate(), other_);
  EXPECT_EQ(alarms(), race);
}

}  // namespace
}  // namespace cuaudit::test
