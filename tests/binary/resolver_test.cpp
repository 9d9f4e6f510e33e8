#include "report/binary/symbolize/resolver.h"

#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "report/binary/api_names.h"
#include "report/binary/scan.h"
#include "report/binary/x86/binary.h"
#include "tests/binary/fake_runtime.h"
#include "tests/binary/marks.h"

namespace cuaudit::report {
namespace {

using testing::IsEmpty;

bool is_stub_call(const Stack& stack) { return stack.api.ends_with("cudaLaunchKernel"); }

class RealStacks : public testing::TestWithParam<std::string> {
 protected:
  Site resolve(const Stack& stack) { return resolver.resolve(trace.modules, stack, true); }

  Trace trace = trace_plugin(program(GetParam()));
  Resolver resolver;
};

TEST_P(RealStacks, GiveTheMarkedLinesAndVerdicts) {
  std::vector<Site> sites;
  for (const Stack& stack : trace.stacks) {
    Site site = resolve(stack);
    const bool clears = stack.api == "cudaGetLastError" && site.status == StatusUse::ignored;
    if (clears || is_stub_call(stack)) continue;
    if (begins_launch(stack.api)) {
      // In a run, the calls that fetch a launch's error are judged in its place.
      EXPECT_EQ(site.status, StatusUse::ignored);
      if (site.source.find("=> read") != std::string::npos) site.status = StatusUse::read;
    }
    sites.push_back(site);
  }
  EXPECT_THAT(departures_from_marks(sites), IsEmpty());
}

TEST_P(RealStacks, ThroughAStubGiveTheLaunchAndItsKernel) {
  Site launch;
  int launches = 0;
  for (const Stack& stack : trace.stacks) {
    if (begins_launch(stack.api)) launch = resolve(stack);
    if (!is_stub_call(stack)) continue;
    const Site site = resolve(stack);
    EXPECT_EQ(site.source, launch.source);
    EXPECT_EQ(site.kernel, launch.kernel);
    EXPECT_EQ(site.status, StatusUse::ignored);
    launches++;
  }
  EXPECT_EQ(launches, 6);
}

TEST_P(RealStacks, NameTheCallers) {
  const Site site = resolve(trace.stacks.front());
  EXPECT_EQ(site.location.function, "ignored_in_a_row()");
  EXPECT_EQ(site.build_id, trace.modules.front().build_id);
  ASSERT_THAT(site.callers, testing::SizeIs(testing::AllOf(testing::Ge(1), testing::Le(8))));
  EXPECT_EQ(site.callers.front().function, "run_all");
}

INSTANTIATE_TEST_SUITE_P(Calls, RealStacks, testing::ValuesIn(flavours("plugin")),
                         [](const auto& test) { return test.param; });

// A checked cudaDeviceSynchronize, in the executable with a static runtime or one of its copies.
class StaticRuntime : public testing::Test {
 protected:
  StaticRuntime() {
    for (const ScannedCall& call : scan_binary(program("static_O0"))) {
      if (call.api == api && call.site.status == StatusUse::read) user = call;
    }
    Binary binary{ElfFile(program("static_O0"))};
    build_id = binary.file().build_id();
    in_api = binary.instruction_around(user.return_offset - 1)->target() + 1;
  }

  Site resolve(const std::filesystem::path& path, std::vector<ReturnAddress> frames, bool from_callback = false) {
    const std::vector<Module> modules{
        {path, build_id}, {"/x/libcupti.so.13"}, {"/x/libcuda.so.1"}, {"/x/libcublas.so.13"}};
    return Resolver().resolve(modules, {api, from_callback, std::move(frames)}, true);
  }

  std::string api = "cudaDeviceSynchronize";
  ScannedCall user;
  Offset in_api = 0;
  std::string build_id;
};

TEST_F(StaticRuntime, ACallbackEndsAtTheApisCaller) {
  for (const auto* flavour : {"static_O0", "without_lines", "stripped"}) {
    const Site site = resolve(program(flavour), {{1, 8}, {2, 8}, {0, in_api}, {0, user.return_offset}}, true);
    EXPECT_EQ(site.location.offset, user.return_offset) << flavour;
    EXPECT_EQ(site.status, StatusUse::read) << flavour;
    EXPECT_FALSE(site.in_library) << flavour;
  }
}

TEST_F(StaticRuntime, ALibrarysCallIsPlacedAtTheUsersLine) {
  const Site site = resolve(program("static_O0"), {{1, 8}, {3, 8}, {3, 16}, {0, user.return_offset}}, true);
  EXPECT_TRUE(site.in_library);
  EXPECT_EQ(site.source, user.site.source);
}

TEST_F(StaticRuntime, AnUnusableModuleGivesItsOffset) {
  for (const std::filesystem::path& path : {program("absent"), program("static_O2"), {CALLS_SOURCE}, {"/dev/zero"}}) {
    const Site site = resolve(path, {{0, user.return_offset}, {99, 1}});
    EXPECT_EQ(site.location.module, path);
    EXPECT_EQ(site.location.offset, user.return_offset);
    EXPECT_EQ(site.location.function, "");
    EXPECT_EQ(site.status, StatusUse::unknown);
  }
}

TEST_F(StaticRuntime, AWildStackIsUnknown) {
  EXPECT_EQ(resolve(program("static_O0"), {}).status, StatusUse::unknown);
  EXPECT_EQ(resolve(program("static_O0"), {{0, user.return_offset + 1}}).status, StatusUse::unknown);
  EXPECT_EQ(resolve(program("static_O0"), {{99, 1}}).status, StatusUse::unknown);
  EXPECT_EQ(resolve(program("static_O0"), {{0, 0}, {0, UINT64_MAX}}).status, StatusUse::unknown);
}

TEST(DamagedFile, StillGivesItsName) {
  Trace trace = trace_plugin(program("plugin_O3"));
  const auto path = program("damaged");
  const auto size = std::filesystem::file_size(trace.modules.front().path);
  trace.modules.front().path = path;
  std::mt19937 random(1);  // repeatable on purpose
  for (int round = 0; round < 20; round++) {
    std::filesystem::copy_file(program("plugin_O3"), path, std::filesystem::copy_options::overwrite_existing);
    for (int i = 0; i < 100; i++) {
      std::fstream(path).seekp(static_cast<std::streamoff>(random() % size)).put(static_cast<char>(random()));
    }
    Resolver resolver;
    for (const Stack& stack : trace.stacks) EXPECT_NE(resolver.resolve(trace.modules, stack, true).location.module, "");
  }
}

}  // namespace
}  // namespace cuaudit::report
