// A journal gives back what was written, however it ends.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstring>

#include "core/journal/codec.h"
#include "core/journal/reader.h"
#include "tests/journal/samples.h"
#include "tests/support/temporary_folder.h"

namespace cuaudit::test {
namespace {

using namespace journal;
namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class... Numbers>
std::string listed(Numbers... numbers) {
  return testing::PrintToString(std::tuple(numbers...));
}

// One text for each record, in the order in which `write_record` writes them.
std::vector<std::string> entries_of(const ProcessRecord& record) {
  std::vector<std::string> records;
  if (!record.process.host.empty()) records.push_back(encode(record.process));
  for (const Module& module : record.modules) records.push_back(listed(module.path, module.build_id));
  for (const auto& [site, stack] : record.stacks) records.push_back(listed(site) + encode(stack));
  for (const Finding& finding : record.findings) records.push_back(listed(finding.count) + encode(finding));
  for (const CopyStats& it : record.copies) {
    records.push_back(listed(it.index, it.site, it.direction, it.sample_size, it.sample[1], it.digest, it.bytes,
                             it.verified_bytes, it.copies));
  }
  for (const auto& [id, it] : record.buffers) {
    const Step& step = it.steps[0];
    records.push_back(listed(id, it.range, it.memory, it.step_count, it.omitted, step.action, step.verdict, step.site,
                             step.stream, step.count, step.first, step.last, step.offset, step.bytes));
  }
  return records;
}

std::string header_of(const ProcessRecord& it) {
  return listed(it.exited, it.cut, it.totals, it.memory.stride, it.memory.sample_count, it.memory.samples,
                it.open_calls.size(), it.open_calls.at(0).api, it.open_calls.at(0).site);
}

void expect_sample(const ProcessRecord& record, const ProcessRecord& sample = sample_record()) {
  EXPECT_EQ(entries_of(record), entries_of(sample));
  EXPECT_EQ(header_of(record), header_of(sample));
}

ProcessRecord parse(std::string_view bytes) { return parse_journal(std::as_bytes(std::span(bytes))); }

std::string version_1() { return contents_of(CORPUS "/journal/version-1.journal"); }

template <class Word>
std::string patched(std::size_t offset, Word word) {
  std::string bytes = version_1();
  std::memcpy(&bytes.at(offset), &word, sizeof word);
  return bytes;
}

class Journal : public testing::Test {
 protected:
  TemporaryFolder folder_;
  Writer writer_{folder_.path()};
};

TEST_F(Journal, RoundTripsWhileItsWriterLives) {
  write_record(writer_, sample_record());
  ASSERT_EQ(journals_in(folder_.path()), std::vector{writer_.path()});
  expect_sample(read_journal(writer_.path()));
}

TEST_F(Journal, LaterValuesReplaceEarlierOnes) {
  ProcessRecord record = sample_record();
  write_record(writer_, record);
  record.process.gpu = "another";
  record.findings[0].level = Level::note;
  record.copies[0].bytes++;
  record.buffers.begin()->second.omitted++;
  writer_.put(record.process);
  writer_.put(record.findings[0]);
  writer_.put_count(FindingId{1}, ++record.findings[0].count);
  writer_.put(record.copies[0]);
  writer_.put(record.buffers.begin()->second);
  EXPECT_EQ(entries_of(read_journal(writer_.path())), entries_of(record));
}

TEST_F(Journal, AFindingThatKeepsChangingDoesNotGrowIt) {
  Finding changing{.id = FindingId{1}, .count = 1};
  writer_.put(changing);
  writer_.put(Finding{.id = FindingId{2}, .count = 1});
  for (std::uint64_t step = 0; step < 300; step++) {
    changing.facts = facts::KernelHang{.milliseconds = step * step * step};
    writer_.put(changing);
    writer_.put_count(changing.id, changing.count = step);
    const ProcessRecord record = read_journal(writer_.path());
    ASSERT_EQ(encode(record.findings.at(0)), encode(changing));
  }
  EXPECT_LT(writer_.header().used, header_size + 1000);
}

template <std::size_t... index>
std::vector<facts::Facts> one_of_each(std::index_sequence<index...> /*kinds*/) {
  return {facts::Facts(std::in_place_index<index>)...};
}

TEST_F(Journal, KeepsEveryKindOfFindingWithItsCauses) {
  std::vector<Finding> findings;
  for (const facts::Facts& each : one_of_each(std::make_index_sequence<std::variant_size_v<facts::Facts>>())) {
    writer_.put(findings.emplace_back(Finding{.id = static_cast<FindingId>(findings.size() + 1),
                                              .facts = each,
                                              .causes = {{FindingId{1}, Link::unset_pointer, true, true, true}}}));
  }
  const ProcessRecord record = read_journal(writer_.path());
  ASSERT_EQ(record.findings.size(), findings.size());
  for (std::size_t i = 0; i < findings.size(); i++) {
    EXPECT_EQ(record.findings[i].facts.index(), i);
    EXPECT_EQ(encode(record.findings[i]), encode(findings[i]));
  }
}

TEST_F(Journal, KeepsHowTheProcessEndedAndWhatWasRunning) {
  writer_.add_kernel("scale(float*)");
  writer_.put(RunningLaunches{1, 1, 5, {{{SiteId{3}, KernelId{1}, 24}}}});
  writer_.put_last_failure(FindingId{2});
  writer_.mark_exited(3);
  const ProcessRecord record = read_journal(writer_.path());
  EXPECT_THAT(record.kernels, testing::ElementsAre("scale(float*)"));
  EXPECT_EQ(record.running.first[0].number, 24U);
  EXPECT_EQ(record.last_failure, FindingId{2});
  EXPECT_EQ(record.exit_status, 3);
}

TEST_F(Journal, KeepsTheLatestCountOfLaunchesAndFiguresOfCopies) {
  write_record(writer_, sample_record());
  writer_.add_kernel("scale(float*)");
  for (const std::uint64_t count : {1U, 40U}) {
    writer_.put(KernelLaunches{KernelId{1}, count});
    writer_.put(CopyValues{0, Element::float32, 160, {.count = count, .mean = 2.5}});
  }
  const ProcessRecord record = read_journal(writer_.path());
  EXPECT_THAT(record.launches, testing::ElementsAre(testing::Pair(KernelId{1}, 40U)));
  EXPECT_EQ(record.values.at(0).statistics.count, 40U);
  EXPECT_EQ(record.values.at(0).statistics.mean, 2.5);
}

TEST_F(Journal, KeepsAPathThatIsNotUtf8) {
  writer_.add(Module{"/opt/\xFF\xFE", "ab"});
  EXPECT_EQ(read_journal(writer_.path()).modules.at(0).path, "/opt/\xFF\xFE");
}

TEST_F(Journal, OutOfRoomIsMarkedCutAndGoesOnCounting) {
  write_record(writer_, sample_record());
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit tight{fs::file_size(writer_.path()), before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  writer_.add(Module{std::string(tight.rlim_cur, 'x')});
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
  writer_.add(Module{"would take the index of the lost one"});
  writer_.put_count(FindingId{1}, 99);

  const ProcessRecord record = read_journal(writer_.path());
  EXPECT_TRUE(record.cut);
  EXPECT_EQ(record.modules.size(), sample_record().modules.size());
  EXPECT_EQ(record.findings.at(0).count, 99U);
}

TEST_F(Journal, NeverOutgrowsTheLimitAndALargerOneIsRefused) {
  writer_.add(Module{std::string(size_limit - header_size, 'x')});
  EXPECT_TRUE(read_journal(writer_.path()).cut);
  fs::resize_file(writer_.path(), size_limit + 1);
  EXPECT_THAT([&] { read_journal(writer_.path()); },
              ThrowsMessage<FormatError>(AllOf(HasSubstr("limit of 64"), HasSubstr(writer_.path().string()))));
}

TEST_F(Journal, OnlyItsOwnerCanReadItOrItsEvents) {
  const mode_t before = umask(0);
  const Writer second(folder_.path());
  const EventLog events(second.path());
  umask(before);
  for (const fs::path& file : {second.path(), fs::path(second.path()).replace_extension(events_extension)}) {
    EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write) << file;
  }
  EXPECT_EQ(journals_in(folder_.path()).size(), 2U);
}

TEST_F(Journal, FollowsNoLink) {
  const fs::path other = folder_.path() / "other";
  const fs::path link = fs::path(writer_.path()).replace_extension(events_extension);
  fs::create_symlink(other, link);
  EXPECT_THROW(EventLog{writer_.path()}, std::system_error);
  EXPECT_FALSE(fs::exists(other));

  std::ofstream(other) << "kept";
  EXPECT_THROW(reserve(link, 0, 4096), std::system_error);
  EXPECT_THROW(Mapping(link, 0, 4096), std::system_error);
  EXPECT_EQ(contents_of(other), "kept");
}

TEST(StoredJournal, Version1Opens) {
  const ProcessRecord record = parse(version_1());
  expect_sample(record, migrated_sample());
  EXPECT_EQ(record.unchecked.at(0).reason, "CUPTI was not found");
}

TEST(StoredJournal, EveryCutGivesWholeRecordsAndSaysSo) {
  const std::string bytes = version_1();
  const std::vector<std::string> all = entries_of(migrated_sample());
  std::size_t kept = 0;
  for (std::size_t size = magic.size(); size < bytes.size(); size++) {
    const ProcessRecord record = parse(std::string_view(bytes).substr(0, size));
    ASSERT_TRUE(record.cut) << size;
    const std::vector<std::string> records = entries_of(record);
    ASSERT_GE(records.size(), kept) << size;
    kept = records.size();
    ASSERT_THAT(records, testing::ElementsAreArray(all.data(), kept)) << size;
  }
  EXPECT_EQ(kept, all.size() - 1);
}

TEST(StoredJournal, WhatCannotBeReadIsRefusedWithItsCause) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "not a cuaudit journal"},
      {patched(0, 'C'), "not a cuaudit journal"},
      {patched(offsetof(Header, version), version + 1), "version 4 is newer"},
      {patched(offsetof(Header, memory.sample_count), MemoryCurve::sample_limit + 1), "damaged"},
      {patched(header_size, Kind{99}), "unknown kind 99"},
      {patched(header_size + sizeof(EntryHead), '?'), "not JSON"},
      {patched(version_1().size() - sizeof(BufferHistory) + offsetof(BufferHistory, step_count), 13), "damaged"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { parse(each.first); }, ThrowsMessage<FormatError>(HasSubstr(each.second)));
  }
}

}  // namespace
}  // namespace cuaudit::test
