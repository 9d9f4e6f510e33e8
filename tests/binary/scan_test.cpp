#include "report/binary/scan.h"

#include <gmock/gmock.h>

#include <fstream>
#include <set>

#include "tests/binary/fake_runtime.h"
#include "tests/binary/marks.h"

namespace cuaudit::report {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Site> scanned_sites(std::string_view flavour) {
  std::vector<Site> sites;
  for (const ScannedCall& call : scan_binary(program(flavour))) sites.push_back(call.site);
  return sites;
}

std::string refusal_of(const std::filesystem::path& path) {
  try {
    scan_binary(path);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "accepted";
}

class ScanFlavour : public testing::TestWithParam<std::string> {};

TEST_P(ScanFlavour, ListsExactlyTheMarkedCalls) {
  EXPECT_THAT(departures_from_marks(scanned_sites(GetParam())), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Calls, ScanFlavour, testing::ValuesIn(flavours()),
                         [](const auto& test) { return test.param; });

TEST(Scan, FollowsADebugLink) { EXPECT_THAT(departures_from_marks(scanned_sites("with_debug_link")), IsEmpty()); }

TEST(Scan, WithoutLinesFindsTheSameCallsAndNeverContradicts) {
  std::map<std::uint64_t, Site> with_lines;
  for (const ScannedCall& call : scan_binary(program("static_O0"))) with_lines[call.return_offset] = call.site;
  const auto calls = scan_binary(program("without_lines"));
  EXPECT_EQ(calls.size(), with_lines.size());
  for (const ScannedCall& call : calls) {
    const Site& known = with_lines[call.return_offset];
    EXPECT_EQ(call.site.location.function, known.location.function);
    EXPECT_EQ(call.site.kernel, known.kernel);
    EXPECT_THAT(call.site.status, testing::AnyOf(known.status, StatusUse::unknown)) << known.source;
  }
}

TEST(Scan, ReturnOffsetsAreOnTheStackOfARun) {
  std::set<std::uint64_t> seen;
  for (const Stack& stack : trace_plugin(program("plugin_O3")).stacks) seen.insert(stack.frames.front().offset);
  // The compiler may copy a call into paths that do not run, but each marked line must be met.
  std::vector<Site> sites;
  for (const ScannedCall& call : scan_binary(program("plugin_O3"))) {
    if (seen.contains(call.return_offset)) sites.push_back(call.site);
  }
  EXPECT_THAT(departures_from_marks(sites), IsEmpty());
}

TEST(Scan, RefusesWhatItCannotJudge) {
  EXPECT_THAT(refusal_of(CALLS_SOURCE), HasSubstr("not an ELF"));
  EXPECT_THAT(refusal_of(program("absent")), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of(PROGRAMS), HasSubstr("not a regular file"));
  EXPECT_THAT(refusal_of(program("stripped")), HasSubstr("stripped"));
  EXPECT_THAT(refusal_of("/bin/sh"), HasSubstr("no CUDA call"));
}

TEST(Scan, RefusesAnotherArchitecture) {
  constexpr std::streamoff machine_field = 18;
  constexpr char aarch64 = '\xb7';
  const auto path = program("aarch64");
  std::filesystem::copy_file(program("plugin_O0"), path, std::filesystem::copy_options::overwrite_existing);
  std::fstream(path).seekp(machine_field).put(aarch64);
  EXPECT_THAT(refusal_of(path), HasSubstr("another architecture"));
}

}  // namespace
}  // namespace cuaudit::report
