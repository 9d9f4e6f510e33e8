// Merging across stacks and processes, and fingerprints across builds.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "report/findings/fingerprint.h"
#include "report/findings/fingerprint_v1.h"
#include "report/findings/groups.h"
#include "report/wording/detail_lines.h"
#include "tests/report/records.h"

namespace cuaudit::report {
namespace {

using testing::ElementsAre;

RecordBuilder fault_at(int line, const std::string& source, const std::string& folder = "/old") {
  RecordBuilder run;
  Site& site = run.site(run.raise(Rule::short_copy));
  site.location = {folder + "/app", static_cast<std::uint64_t>(line) * 16, "run()", folder + "/main.cu", line};
  site.source = source;
  return run;
}

std::string fingerprint_of(const RecordBuilder& run) { return run.report().diagnostics.at(0).fingerprint; }

TEST(FingerprintV1, LeavesOutQuantitiesAndKeepsNames) {
  EXPECT_EQ(without_quantities("copies 400 B to 0x7f00ab, 12 times"),
            without_quantities("copies 4.0 MiB to 0x10, 3 times"));
  EXPECT_NE(without_quantities("cudaMemcpy2D failed"), without_quantities("cudaMemcpy3D failed"));
  EXPECT_NE(without_quantities("kernel `k<32>` never ran"), without_quantities("kernel `k<64>` never ran"));
}

TEST(Merge, OnePlaceReachedByTwoStacksIsOneFindingAtItsHighestLevel) {
  RecordBuilder run;
  run.at(run.fail(Rule::unchecked_error, StatusUse::unknown)).count = 2;
  run.site(run.fail(Rule::unchecked_error, StatusUse::ignored, FindingId{1})).location.line = 10;
  EXPECT_THAT(outline(run.report()), ElementsAre("error unchecked-error@10"));
  EXPECT_EQ(run.report().diagnostics.at(0).count, 3);
}

TEST(Merge, ARootIsNotHiddenUnderAnotherFault) {
  RecordBuilder run;
  run.raise(Rule::noop_copy, run.raise(Rule::out_of_bounds));
  run.site(run.raise(Rule::noop_copy)).location.line = 20;
  EXPECT_THAT(outline(run.report()), ElementsAre("error out-of-bounds@10", "error noop-copy@20"));
}

TEST(Merge, ListsRanksAndProcesses) {
  std::vector<ProcessRecord> records;
  for (const int rank : {7, 2, 0, -1, 1}) records.emplace_back(fault_at(5, "").record).process.rank = rank;
  const Report report = assemble(records, {});
  ASSERT_EQ(report.diagnostics.size(), 1);
  EXPECT_THAT(detail_lines(groups_in(report).at(0), report), ElementsAre("seen 5 times in ranks 0-2, 7, app[7]"));
}

ProcessRecord random_record() {
  const auto below = [](int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); };
  RecordBuilder run;
  const int size = below(12);
  for (int i = 0; i < size; i++) {
    const auto id = run.fail(static_cast<Rule>(below(9)), static_cast<StatusUse>(below(3)),
                             static_cast<FindingId>(below(size + 1)));
    Finding& finding = run.at(id);
    finding.failure->benign = below(2) == 0;
    for (Cause& cause : finding.causes)
      cause = {cause.finding, static_cast<Link>(below(12)), below(2) == 0, below(2) == 0, below(2) == 0};
    finding.count = below(5) == 0 ? 0 : 1;
    if (below(3) == 0) finding.failure.reset();
    run.site(id).location.line = below(4);
    run.site(id).callers = {{.file = "main.cu", .line = below(3)}};
  }
  return run.record;
}

TEST(Merge, AnyRunGivesAForestOfNonNotesThatLosesNothing) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<ProcessRecord> records{random_record(), random_record(), random_record()};
    std::uint64_t occurrences = 0;
    for (const ProcessRecord& record : records) {
      for (const Finding& finding : record.findings) occurrences += finding.count;
    }
    Report report = assemble(records, {});
    apply_accepted(report, {});
    std::set<std::string> fingerprints;
    for (const Diagnostic& entry : report.diagnostics) {
      occurrences -= entry.count;
      RC_ASSERT(fingerprints.insert(entry.fingerprint).second);
      std::size_t depth = 0;
      for (auto cause = entry.cause; cause; cause = report.diagnostics.at(cause->index).cause) {
        RC_ASSERT(report.diagnostics.at(cause->index).level != Level::note);
        depth++;
        RC_ASSERT(depth < report.diagnostics.size());
      }
    }
    RC_ASSERT(occurrences == 0U);
  }));
}

TEST(Fingerprint, SurvivesMovedLinesAnotherCheckoutAndReformatting) {
  EXPECT_EQ(fingerprint_of(fault_at(5, "copy(a, n);")), fingerprint_of(fault_at(90, "\tcopy(a,n);  // why\r", "/new")));
}

TEST(Fingerprint, DoesNotDependOnSizes) {
  RecordBuilder small = fault_at(5, "copy(a, n);");
  RecordBuilder large = small;
  small.at(FindingId{1}).facts = facts::UnwrittenDownload{.whole = true};
  large.at(FindingId{1}).facts = facts::UnwrittenDownload{.bytes = 4096};
  EXPECT_NE(small.report().diagnostics.at(0).message, large.report().diagnostics.at(0).message);
  EXPECT_EQ(fingerprint_of(small), fingerprint_of(large));
}

TEST(Fingerprint, DiffersForTwoFaultsInOneFunction) {
  EXPECT_NE(fingerprint_of(fault_at(5, "copy(a, n);")), fingerprint_of(fault_at(5, "copy(b, n);")));
}

TEST(Fingerprint, ASecondIdenticalLineIsNew) {
  const RecordBuilder before = fault_at(5, "copy(a, n);");
  const Report after = assemble({fault_at(9, "copy(a, n);").record, before.record}, {});
  ASSERT_EQ(after.diagnostics.size(), 2);
  EXPECT_NE(after.diagnostics[0].fingerprint, fingerprint_of(before));
  EXPECT_EQ(after.diagnostics[1].fingerprint, fingerprint_of(before));
}

}  // namespace
}  // namespace cuaudit::report
