// Levels and causes, as they follow from who read a status and what came of a failure.
#include <gmock/gmock.h>

#include "report/wording/phrases.h"
#include "tests/report/records.h"

namespace cuaudit::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
constexpr StatusUse ignored = StatusUse::ignored;
constexpr StatusUse unknown = StatusUse::unknown;
constexpr StatusUse handled = StatusUse::read;

class Diagnose : public testing::Test, protected RecordBuilder {
 protected:
  [[nodiscard]] std::vector<std::string> diagnosed() const { return outline(report()); }
  [[nodiscard]] std::string last_detail(DiagnosticIndex entry = 0) const {
    return describe(report().diagnostics.at(entry).details.back());
  }
};

TEST_F(Diagnose, TheUseOfTheStatusDecidesTheLevel) {
  for (const StatusUse use : {ignored, unknown, handled}) fail(Rule::unchecked_error, use);
  EXPECT_THAT(diagnosed(),
              ElementsAre("error unchecked-error@10", "warning unchecked-error@20", "note handled-error@30"));
  EXPECT_EQ(last_detail(0), "the error was never read");
  EXPECT_THAT(last_detail(1), HasSubstr("could not tell"));
  EXPECT_EQ(last_detail(2), "the program read the error");
}

TEST_F(Diagnose, ALaunchIsReadOnlyThroughTheLastError) {
  const FindingId launch = fail(Rule::failed_launch, handled);
  Failure& failure = *at(launch).failure;
  failure.chevrons = true;
  EXPECT_THAT(diagnosed(), ElementsAre("error failed-launch@10"));
  EXPECT_THAT(last_detail(), HasSubstr("does not report a refused launch"));
  failure.readers.push_back(add_site(11, ignored));
  EXPECT_THAT(diagnosed(), ElementsAre("error failed-launch@10"));
  EXPECT_THAT(last_detail(), HasSubstr("thrown away at main.cu:11"));
  failure.readers.push_back(add_site(12, unknown));
  EXPECT_THAT(diagnosed(), ElementsAre("warning failed-launch@10"));
  failure.readers.push_back(add_site(13, handled));
  EXPECT_THAT(diagnosed(), ElementsAre("note handled-error@10"));
  EXPECT_EQ(last_detail(), "the program read the error at main.cu:13");
}

TEST_F(Diagnose, WithdrawnFindingsAreDropped) {
  at(raise(Rule::short_copy)).count = 0;
  EXPECT_THAT(diagnosed(), ElementsAre());
}

TEST_F(Diagnose, ProvisionalFindingsNeedAnExit) {
  at(raise(Rule::unsynced_copy)).provisional = true;
  EXPECT_THAT(diagnosed(), ElementsAre("warning unsynced-copy@10"));
  record.exited = false;
  EXPECT_THAT(diagnosed(), ElementsAre());
}

TEST_F(Diagnose, OnlyCertainFaultsInsideALibraryStand) {
  for (const FindingId id : {fail(Rule::unchecked_error, ignored), raise(Rule::short_copy), raise(Rule::corrupt_copy),
                             raise(Rule::kernel_fault)}) {
    site(id).in_library = true;
  }
  EXPECT_THAT(diagnosed(), ElementsAre("error corrupt-copy@30", "error kernel-fault@40"));
}

TEST_F(Diagnose, AWithdrawnFindingExplainsNothing) {
  const FindingId withdrawn = raise(Rule::short_copy, raise(Rule::out_of_bounds));
  at(withdrawn).count = 0;
  at(raise(Rule::stale_result)).causes = {{withdrawn, Link::unwritten}};
  EXPECT_THAT(diagnosed(), ElementsAre("error out-of-bounds@10", "warning stale-result@30"));
}

TEST_F(Diagnose, AnOutageThatALibraryMetFirstIsStillOneFault) {
  const FindingId first = fail(Rule::cuda_unavailable, handled);
  site(first).in_library = true;
  fail(Rule::cuda_unavailable, ignored, first);
  fail_using(first, ignored);
  EXPECT_THAT(diagnosed(), ElementsAre("error cuda-unavailable@20", "error noop-copy@30<20"));
}

class NullPointer : public Diagnose {
 protected:
  // The allocation's status is read, and the copy's is not.
  void copy_after_failed_allocation(bool variable_holds, bool identified) {
    const FindingId copy = fail(Rule::wrong_pointer, ignored);
    at(copy).facts = facts::WrongPointer{facts::WrongPointer::Problem::null};
    at(copy).causes = {{allocation_, Link::unset_pointer, true, variable_holds, identified}};
  }

  const FindingId allocation_ = fail(Rule::unchecked_error, handled);
};

TEST_F(NullPointer, OfTheAllocationsOwnSizeIsItsConsequence) {
  copy_after_failed_allocation(true, true);
  EXPECT_THAT(diagnosed(), ElementsAre("warning unchecked-error@10", "warning noop-copy@20<10"));
}

TEST_F(NullPointer, ThatItsVariableStillHoldsIsGroupedButKeepsItsLevel) {
  copy_after_failed_allocation(true, false);
  EXPECT_THAT(diagnosed(), ElementsAre("warning unchecked-error@10", "error noop-copy@20<10"));
  EXPECT_THAT(outline(accepted({parse_suppressions("unchecked-error:*")})),
              ElementsAre("warning unchecked-error@10", "error noop-copy@20"));
}

TEST_F(NullPointer, WithNoEvidenceIsAFaultOfItsOwn) {
  copy_after_failed_allocation(false, false);
  EXPECT_THAT(diagnosed(), ElementsAre("note handled-error@10", "error wrong-pointer@20"));
}

TEST_F(NullPointer, AfterTheProgramClearedTheErrorIsAFaultOfItsOwn) {
  at(allocation_).failure->readers = {add_site(11)};
  copy_after_failed_allocation(true, false);
  EXPECT_THAT(diagnosed(), ElementsAre("note handled-error@10", "error wrong-pointer@20"));
}

TEST_F(Diagnose, CyclesAndMissingCausesGiveRoots) {
  raise(Rule::kernel_fault, raise(Rule::wrong_pointer, FindingId{2}));
  raise(Rule::short_copy, FindingId{3});
  raise(Rule::lost_result, FindingId{99});
  EXPECT_THAT(diagnosed(), ElementsAre("error wrong-pointer@10", "error kernel-fault@20<10", "warning short-copy@30",
                                       "warning lost-result@40"));
}

TEST_F(Diagnose, AQueryMattersOnlyIfSomethingComesOfIt) {
  const FindingId query = fail_query(ignored);
  fail_query(unknown);
  fail(Rule::cuda_unavailable, handled, query);
  EXPECT_THAT(diagnosed(),
              ElementsAre("note cuda-unavailable@10", "note cuda-unavailable@20", "note handled-error@30"));
  fail(Rule::cuda_unavailable, ignored, query);
  EXPECT_THAT(diagnosed(), ElementsAre("error cuda-unavailable@10", "note cuda-unavailable@20",
                                       "note handled-error@30<10", "error cuda-unavailable@40<10"));
}

TEST_F(Diagnose, GoingOnAfterAReadErrorIsAWarningThatCapsItsConsequences) {
  const FindingId allocation = fail(Rule::unchecked_error, handled);
  fail_using(allocation, ignored);
  fail_using(allocation, handled);
  EXPECT_THAT(diagnosed(),
              ElementsAre("warning unchecked-error@10", "warning noop-copy@20<10", "warning noop-copy@30<10"));
  EXPECT_THAT(last_detail(), HasSubstr("went on"));
}

TEST_F(Diagnose, AReadConsequenceOfAnIgnoredFailureKeepsItsRule) {
  fail_using(fail(Rule::unchecked_error, ignored), handled);
  EXPECT_THAT(diagnosed(), ElementsAre("error unchecked-error@10", "error noop-copy@20<10"));
}

TEST_F(Diagnose, AnAllocatorThatStoresTheStatusAndClearsTheErrorHasHandledIt) {
  const FindingId id = fail(Rule::unchecked_error, StatusUse::unknown);
  at(id).facts = facts::AllocationFailed{1024};
  EXPECT_THAT(outline(report()), ElementsAre("warning unchecked-error@10"));
  at(id).failure = Failure{.api = "cudaMalloc", .readers = {add_site(11, StatusUse::ignored)}};
  EXPECT_THAT(outline(report()), ElementsAre("note handled-error@10"));
}

TEST_F(Diagnose, AReadQueryYieldsToALaterIgnoredFailure) {
  const FindingId query = fail_query(handled);
  fail_using(query, handled);
  EXPECT_THAT(diagnosed(), ElementsAre("warning cuda-unavailable@10", "warning noop-copy@20<10"));
  fail(Rule::cuda_unavailable, ignored, query);
  EXPECT_THAT(diagnosed(), ElementsAre("note handled-error@10", "error noop-copy@20<30", "error cuda-unavailable@30"));
}

TEST_F(Diagnose, TheFirstConsequenceOfANoteTakesItsPlace) {
  const FindingId probe = fail(Rule::cuda_unavailable, handled);
  at(probe).facts = facts::Worded{"there is no driver"};
  fail(Rule::cuda_unavailable, ignored, fail(Rule::cuda_unavailable, handled, probe));
  raise(Rule::stale_result, probe);
  EXPECT_THAT(diagnosed(), ElementsAre("note handled-error@10", "note handled-error@20", "error cuda-unavailable@30",
                                       "warning stale-result@40<30"));
  EXPECT_EQ(last_detail(2), "earlier at main.cu:10, there is no driver");
}

TEST_F(Diagnose, TheLaunchStubNamesTheKernel) {
  const FindingId launch = raise(Rule::failed_launch);
  at(launch).facts = facts::LaunchRefused{};
  EXPECT_EQ(report().diagnostics.at(0).message, "a kernel never ran");
  at(launch).stub = add_site(1);
  record.sites.at(at(launch).stub).kernel = "k(int)";
  EXPECT_EQ(report().diagnostics.at(0).message, "kernel `k(int)` never ran");
  EXPECT_EQ(report().diagnostics.at(0).kernel, "k(int)");
}

}  // namespace
}  // namespace cuaudit::report
