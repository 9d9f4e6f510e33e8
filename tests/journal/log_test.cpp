// A call log gives back its events, however it ends and whatever an editor did to it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "core/journal/codec.h"
#include "core/journal/reader.h"
#include "tests/journal/samples.h"
#include "tests/support/temporary_folder.h"

namespace cuaudit::test {
namespace {

using namespace journal;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string described(const ProcessRecord& record) {
  std::string text = encode<LogFraming>(LogProcess{record.process, record.exited, record.cut, record.open_calls});
  for (const auto& [id, site] : record.sites) text += encode<LogFraming>(LogSite{id, site});
  return text;
}

std::vector<std::string> encoded(const std::vector<Event>& events) {
  std::vector<std::string> lines(events.size());
  std::transform(events.begin(), events.end(), lines.begin(), encode<Event>);
  return lines;
}

struct Visited {
  std::vector<std::string> processes;
  std::vector<Event> events;
  LogEnding ending{};
};

Visited visit(const std::string& text) {
  Visited seen;
  std::istringstream in(text);
  seen.ending = read_log(in, {[&](const ProcessRecord& record) { seen.processes.push_back(described(record)); },
                              [&](const Event& event) { seen.events.push_back(event); }});
  return seen;
}

void expect_sample(const std::string& text, const ProcessRecord& sample = migrated_sample()) {
  const Visited seen = visit(text);
  EXPECT_EQ(seen.ending, LogEnding::whole);
  EXPECT_EQ(seen.processes, std::vector{described(sample)});
  EXPECT_EQ(encoded(seen.events), encoded(sample_events()));
}

std::string version_1_deep_log() { return contents_of(CORPUS "/log/version-1.jsonl"); }

std::string version_1_log() {
  constexpr std::string_view deep = R"("deep":true,)";
  std::string text = version_1_deep_log();
  return text.erase(text.find(deep), deep.size());
}

std::string header() { return version_1_log().substr(0, version_1_log().find('\n') + 1); }

TEST(Log, RoundTrips) { expect_sample(log_of(sample_events(), TemporaryFolder().path()), sample_record()); }

TEST(Log, Version1Opens) { expect_sample(version_1_log()); }

TEST(Log, TheSnapshotsOfVersion1BecomeScans) {
  const std::vector<Event> events = visit(version_1_deep_log()).events;
  EXPECT_TRUE(std::get<Conditions>(events.at(0)).deep);
  const auto is_call = [](const Event& event) { return std::holds_alternative<Call>(event); };
  EXPECT_EQ(std::ranges::count_if(events, is_call), sample_operations().size());
  const auto changed_a_buffer = [](const Event& event) {
    const auto* scanned = std::get_if<ScanResults>(&event);
    if (scanned == nullptr || scanned->scan_results.size() != 2) return false;
    const auto parts = [&](std::size_t i) { return scanned->scan_results[i].contents.value_or(Summary{}).parts; };
    return parts(0) != parts(1);
  };
  EXPECT_EQ(std::ranges::count_if(events, changed_a_buffer), 1);
}

std::vector<Event> events_since_version_1() {
  const Summary summary{.parts = {1, UINT32_MAX}, .part_size = 512, .nans = {2, 8}, .stored_nans = UINT64_MAX};
  const Zone zone{Digest{UINT64_MAX}, 4, 8, UINT64_MAX - 1};
  return {
      Progress{Progress::Occasion::stalled, {{3, 5}}, true},
      ScanResults{7, {{1, true, summary, zone}}},
      EarlyRead{SiteId{1}, Address{0x5000}, Element::float64, 0, UINT64_MAX, SiteId{2}, "scale(double*)"},
      PoisonLost{Address{0x5000}},
      Annotation{Annotation::Says::view, {Address{0x1000}, 64}, SiteId{3}},
      KernelTrace{.of_call = 7,
                  .whole = true,
                  .footprint = {{AccessKind::atomic, {Address{0x5000}, 8}, 16}},
                  .races = {{RaceKind::read_write, RaceDoubt::one_warp, {SiteId{1}, AccessKind::write, true}}}},
      Crash{SiteId{1}, {11, HostFault::Access::write, Address{0x18}}},
      Unchecked{Omission::skipped_launches, "a reason", 2},
      Call{.api = Api::api_libraryFunction, .operation = LibraryCall{"cufftExecC2C", 6, Handle{1}, {Address{0x7000}}}}};
}

TEST(Log, KeepsTheEventsSinceVersion1) {
  const std::vector<Event> events = events_since_version_1();
  EXPECT_EQ(encoded(visit(log_of(events, TemporaryFolder().path())).events), encoded(events));
}

TEST(Log, KeepsAnInfiniteFigure) {
  const Copy copy{.statistics = Statistics{.count = 2, .minimum = 0.1, .mean = HUGE_VAL}};
  const auto line = decode_log_line(encode<Event>(Call{.operation = copy}));
  const Statistics statistics =
      std::get<Copy>(std::get<Call>(std::get<Event>(line)).operation).statistics.value_or(Statistics{});
  EXPECT_EQ(std::pair(statistics.minimum, statistics.mean), std::pair(0.1, HUGE_VAL));
}

TEST(Log, TakesAFunctionOfANewerToolkit) {
  const auto line = decode_log_line(R"({"type":"call","api":"cudaNovel"})");
  EXPECT_EQ(std::get<Call>(std::get<Event>(line)).api, unlisted_api);
}

TEST(Log, TheSamplesHaveEveryKindOfEventAndOperation) {
  std::set<std::size_t> events;
  std::set<std::size_t> operations;
  for (const Event& event : sample_events()) events.insert(event.index());
  for (const Event& event : events_since_version_1()) {
    events.insert(event.index());
    if (const auto* call = std::get_if<Call>(&event)) operations.insert(call->operation.index());
  }
  for (const Operation& operation : sample_operations()) operations.insert(operation.index());
  EXPECT_EQ(events.size(), std::variant_size_v<Event>);
  EXPECT_EQ(operations.size(), std::variant_size_v<Operation>);
}

TEST(Log, EveryApiRoundTrips) {
  for (const ApiInfo& api : api_table) {
    const auto line = decode_log_line(encode<Event>(Call{api.id}));
    EXPECT_EQ(std::get<Call>(std::get<Event>(line)).api, api.id) << api.name;
  }
}

TEST(Log, KeepsAllBitsAndTellsZeroFromAbsent) {
  const std::string line = encode<Event>(Completion{.source = Digest{UINT64_MAX}, .before = Digest{}});
  EXPECT_THAT(line, HasSubstr(R"("source":"0xffffffffffffffff")"));
  const auto completion = std::get<Completion>(std::get<Event>(decode_log_line(line)));
  EXPECT_EQ(completion.source, Digest{UINT64_MAX});
  EXPECT_EQ(completion.before, Digest{});
  EXPECT_EQ(completion.after, std::nullopt);
}

TEST(Log, EventsSpanSeveralWindowsOfTheFile) {
  const std::vector<Event> events(7, DriverAttempt{.failure = std::string(100000, 'x')});
  EXPECT_TRUE(encoded(visit(log_of(events, TemporaryFolder().path())).events) == encoded(events));
}

TEST(Log, TakesWindowsLineEndsAByteOrderMarkBlankLinesAndNewFields) {
  std::string text = "\xEF\xBB\xBF";
  std::istringstream lines(version_1_log());
  for (std::string line; std::getline(lines, line);) text += R"({"later":[{}],)" + line.substr(1) + "\r\n \r\n\n";
  expect_sample(text);
}

TEST(Log, NeedsNoFinalLineEnd) { expect_sample(version_1_log().substr(0, version_1_log().size() - 1)); }

TEST(Log, HoldsSeveralProcesses) {
  const Visited seen = visit(version_1_log() + version_1_log().substr(header().size()));
  EXPECT_EQ(seen.ending, LogEnding::whole);
  EXPECT_EQ(seen.processes.size(), 2U);
  EXPECT_EQ(seen.events.size(), 2 * sample_events().size());
}

TEST(Log, EveryCutAfterTheHeaderGivesWholeEventsAndSaysSo) {
  const std::vector<Event> events{Conditions{true}, Call{.operation = Export{Address{1}}}, Completion{CopyId{1}}};
  const std::string text = log_of(events, TemporaryFolder().path());
  const std::vector<std::string> lines = encoded(events);
  for (std::size_t size = text.find('\n'); size < text.size() - 1; size++) {
    const std::string kept = text.substr(0, size);
    std::vector<std::string> expected = lines;
    std::erase_if(expected, [&](const std::string& line) { return kept.find(line) == std::string::npos; });
    const Visited seen = visit(kept);
    ASSERT_NE(seen.ending, LogEnding::whole) << size;
    ASSERT_EQ(encoded(seen.events), expected) << size;
  }
}

TEST(Log, ACutBetweenProcessesIsNoticed) {
  const std::string process = version_1_log().substr(header().size());
  const std::string first = encode<LogFraming>(LogHeader{1, 2}) + '\n' + process;
  EXPECT_EQ(visit(first).ending, LogEnding::cut_between_processes);
  EXPECT_EQ(visit(first + process.substr(0, process.size() / 2)).ending, LogEnding::cut_inside_process);
  EXPECT_EQ(visit(first + process).ending, LogEnding::whole);
}

TEST(Log, ALimitOfOneIsNotTakenForUnknown) {
  const Launch launch{.limits = LaunchLimits{.block = {1024, 1, 0}}};
  const auto event = std::get<Event>(decode_log_line(encode<Event>(Call{.operation = launch})));
  const Dim3 block = std::get<Launch>(std::get<Call>(event).operation).limits.value_or(LaunchLimits{}).block;
  EXPECT_EQ((std::array{block.x, block.y, block.z}), (std::array{1024U, 1U, 0U}));
}

TEST(Log, WhatCannotBeReadIsRefusedWithItsLineAndCause) {
  const std::string in_process = header() + R"({"type":"process"})" + '\n';
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "the file is empty"},
      {"hello", "line 1: not a cuaudit log"},
      {R"({"type":"header","cuaudit_log":4})", "line 1: log version 4 is newer"},
      {header() + R"({"type":"call"})", "line 2: an event stands outside any process"},
      {header() + R"({"type":"site"})", "line 2: a site does not follow its process"},
      {in_process + R"({"type":"novel"})", R"(line 3: unknown value "novel")"},
      {in_process + R"({"type":"call","api":"novel"})", R"(line 3: unknown value "novel")"},
      {in_process + R"({"type":"call","thread":1.5})", "line 3: a whole number was expected"},
      {in_process + "{", "line 3: "},
      {in_process + std::string((std::size_t{16} << 20U) + 1, ' '), "line 3: longer than the limit of 16"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { visit(each.first + '\n'); }, ThrowsMessage<FormatError>(HasSubstr(each.second)));
  }
}

}  // namespace
}  // namespace cuaudit::test
