// Suppressions and baselines: what they accept, and what they refuse to read.
#include "report/accept/accepted.h"

#include <gmock/gmock.h>

#include "report/findings/groups.h"
#include "report/formats/formats.h"
#include "report/wording/summary.h"
#include "tests/report/sample.h"

namespace cuaudit::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Report judged(const RecordBuilder& run, const Accepted& known) { return run.accepted(known); }

bool passes(const RecordBuilder& run, const Accepted& known) { return !fails(judged(run, known), FailOn::warning); }
Accepted baseline_of(const Report& report) { return {.baseline = Baseline(to_json(report, {}))}; }

template <class Read>
std::string refusal(Read read) {
  try {
    read();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Suppressions, PatternsWorkAsInTheSanitizers) {
  for (const char* pattern : {"b/c", "*", "^ab", "cu$", "^ab/cd.cu$", "a*c*u$", "^*.cu", "c*c"}) {
    EXPECT_TRUE(pattern_matches(pattern, "ab/cd.cu")) << pattern;
  }
  for (const char* pattern : {"x", "^b", "cd$", "^ab$", "d*b", "cd.c*.cu$", "a?"}) {
    EXPECT_FALSE(pattern_matches(pattern, "ab/cd.cu")) << pattern;
  }
}

TEST(Suppressions, MatchFunctionFileLineModuleKernelAndCallers) {
  RecordBuilder run = sample_run();
  run.site(FindingId{1}).callers = {{.function = "legacy::filter()"}};
  for (const std::string pattern : {"^run(", "main.cu$", "main.cu:41$", "^app$", "^scale(", "legacy::"}) {
    EXPECT_TRUE(passes(run, {parse_suppressions("failed-launch:" + pattern)})) << pattern;
  }
  EXPECT_TRUE(passes(run, {parse_suppressions("*:scale")}));
  EXPECT_FALSE(passes(run, {parse_suppressions("noop-copy:*\nfailed-launch:other.cu")}));
}

TEST(Suppressions, AreCountedAndTheUnusedListed) {
  const Report report = judged(sample_run(), {parse_suppressions("failed-launch:run\n# old\nleak:gone")});
  EXPECT_THAT(summary_of(report), StartsWith("no errors or warnings, 1 suppressed."));
  EXPECT_THAT(report.unused_suppressions, ElementsAre("line 3: leak:gone"));
}

TEST(Suppressions, AnUntidyFileReadsLikeACleanOne) {
  const auto read = parse_suppressions("\xef\xbb\xbf  leak : a b \t# why\r\n\r\n \t\r\n # note\r*:{lambda()#1}");
  ASSERT_EQ(read.size(), 2);
  EXPECT_EQ(read[0].rule, Rule::leak);
  EXPECT_EQ(read[0].pattern, "a b");
  EXPECT_EQ(read[1].pattern, "{lambda()#1}");
  EXPECT_EQ(read[1].line, 5);
}

TEST(Suppressions, ABadLineIsNamedByNumber) {
  EXPECT_THAT(refusal([] { parse_suppressions("leak:a\r\n\r\nleak"); }), StartsWith("line 3: expected rule:pattern"));
  EXPECT_THAT(refusal([] { parse_suppressions("leek:a"); }), StartsWith("line 1: `leek` is not a rule"));
}

TEST(Baseline, AcceptsOldFaultsAndNoNewOne) {
  RecordBuilder run = sample_run();
  const Accepted known = baseline_of(run.report());
  EXPECT_TRUE(passes(run, known));
  run.raise(Rule::short_copy);
  EXPECT_THAT(summary_of(judged(run, known)), StartsWith("1 warning, 1 in the baseline."));
}

TEST(Baseline, CarriesOverToTheNextReportUnlikeASuppression) {
  const RecordBuilder run = sample_run();
  EXPECT_TRUE(passes(run, baseline_of(judged(run, baseline_of(run.report())))));
  EXPECT_FALSE(passes(run, baseline_of(judged(run, {parse_suppressions("*:run")}))));
}

TEST(Baseline, ANoteDoesNotExcuseALaterError) {
  RecordBuilder run;
  const FindingId query = run.fail_query(StatusUse::ignored);
  run.at(query).rule = Rule::unchecked_error;
  const Accepted known = baseline_of(run.report());
  run.fail_using(query, StatusUse::ignored);
  EXPECT_FALSE(passes(run, known));
}

// An overrun inside a wrapper, reached from that line.
FindingId use_wrapper(RecordBuilder& run, int line, const std::string& source, std::uint64_t count = 1) {
  const FindingId id = run.raise(Rule::out_of_bounds);
  run.at(id).count = count;
  run.site(id).location.line = 5;
  run.site(id).callers = {{.function = "main", .file = "main.cu", .line = line, .source = source}};
  return id;
}

TEST(Baseline, TellsCallersApart) {
  RecordBuilder before;
  use_wrapper(before, 40, "upload(a);");
  use_wrapper(before, 41, "upload(b);");
  ASSERT_EQ(before.report().diagnostics.size(), 1U);
  RecordBuilder after;
  use_wrapper(after, 50, "upload(a);");
  use_wrapper(after, 52, "upload(b);");
  EXPECT_TRUE(passes(after, baseline_of(before.report())));

  after.at(use_wrapper(after, 51, "upload(c);")).causes = {{FindingId{1}, Link::same_range}};
  const std::string text = to_text(judged(after, baseline_of(before.report())), {});
  EXPECT_THAT(text, HasSubstr("called from main.cu:51"));
  EXPECT_THAT(text, HasSubstr("1 error, 1 in the baseline."));
}

TEST(Baseline, WithNoCallPathsAcceptsAsManyCallersAsItCouldHaveSeen) {
  RecordBuilder run;
  use_wrapper(run, 40, "upload(a);", 3);
  const auto baseline_v1 = [fingerprint = run.report().diagnostics.at(0).fingerprint_v1](int count) {
    return Accepted{.baseline =
                        Baseline(R"({"schema": 1, "findings": [{"severity": "error", "fingerprint": ")" + fingerprint +
                                 R"(", "callers": [{"function": "main", "line": 40}], "count": )" +
                                 std::to_string(count) + "}]}")};
  };
  EXPECT_TRUE(passes(run, baseline_v1(3)));
  use_wrapper(run, 30, "upload(b);");
  EXPECT_THAT(to_text(judged(run, baseline_v1(3)), {}), HasSubstr("called from main.cu:30"));
  EXPECT_TRUE(passes(run, baseline_v1(4)));
}

TEST(Baseline, NeverExcusesARunThatSawNoCall) {
  Report empty;
  raise_nothing_audited(empty);
  apply_accepted(empty, baseline_of(empty));
  EXPECT_TRUE(fails(empty, FailOn::error));
}

TEST(Baseline, RefusesWhatIsNotAReport) {
  const auto refusal_of = [](const std::string& text) { return refusal([&] { return Baseline(text); }); };
  EXPECT_THAT(refusal_of(""), HasSubstr("not JSON"));
  EXPECT_THAT(refusal_of("[]"), HasSubstr("not a report"));
  EXPECT_THAT(refusal_of(R"({"schema": 2, "findings": []})"), HasSubstr("has schema 2"));
  EXPECT_THAT(refusal_of(R"({"schema": 1, "findings": [3]})"), HasSubstr("entry 1 of \"findings\""));
  EXPECT_THAT(refusal_of(std::string(3'000'000, '[')), HasSubstr("arrays and objects"));
  EXPECT_EQ(refusal_of("\xef\xbb\xbf{\"schema\": 1,\r\n\"findings\": []}\r\n"), "accepted");
}

TEST(Accepted, RefusesFilesThatAreEndlessOrMissing) {
  EXPECT_EQ(refusal([] { load_accepted({.suppress = "/dev/zero"}); }),
            "--suppress /dev/zero: it is larger than the limit of 1.0 MiB");
  EXPECT_THAT(refusal([] { load_accepted({.baseline = "/dev/zero"}); }), HasSubstr("limit of 64.0 MiB"));
  EXPECT_EQ(refusal([] { load_accepted({.baseline = "/"}); }), "--baseline /: Is a directory");
}

}  // namespace
}  // namespace cuaudit::report
