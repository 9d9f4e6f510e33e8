// Suppressions and baselines: what they accept, and what they refuse to read.
#include "report/known.h"

#include <gmock/gmock.h>

#include "report/faults.h"
#include "report/formats/formats.h"
#include "report/sample.h"
#include "report/summary.h"

namespace cuaudit::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Report judged(const Scene& scene, const Known& known) {
  Report report = scene.report();
  accept_known(report, known);
  return report;
}

bool passes(const Scene& scene, const Known& known) { return !fails(judged(scene, known), FailOn::warning); }
Known baseline_of(const Report& report) { return {.baseline = Baseline(to_json(report, {}))}; }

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
  Scene scene = sample_scene();
  scene.site(FindingId{1}).callers = {{.function = "legacy::filter()"}};
  for (const std::string pattern : {"^run(", "main.cu$", "main.cu:41$", "^app$", "^scale(", "legacy::"}) {
    EXPECT_TRUE(passes(scene, {parse_suppressions("failed-launch:" + pattern)})) << pattern;
  }
  EXPECT_TRUE(passes(scene, {parse_suppressions("*:scale")}));
  EXPECT_FALSE(passes(scene, {parse_suppressions("noop-copy:*\nfailed-launch:other.cu")}));
}

TEST(Suppressions, AreCountedAndTheUnusedListed) {
  const Report report = judged(sample_scene(), {parse_suppressions("failed-launch:run\n# old\nleak:gone")});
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
  Scene scene = sample_scene();
  const Known known = baseline_of(scene.report());
  EXPECT_TRUE(passes(scene, known));
  scene.raise(Rule::short_copy);
  EXPECT_THAT(summary_of(judged(scene, known)), StartsWith("1 warning, 1 in the baseline."));
}

TEST(Baseline, CarriesOverToTheNextReportUnlikeASuppression) {
  const Scene scene = sample_scene();
  EXPECT_TRUE(passes(scene, baseline_of(judged(scene, baseline_of(scene.report())))));
  EXPECT_FALSE(passes(scene, baseline_of(judged(scene, {parse_suppressions("*:run")}))));
}

TEST(Baseline, ANoteDoesNotExcuseALaterError) {
  Scene scene;
  const FindingId query = scene.fail_query(StatusUse::ignored);
  const Known known = baseline_of(scene.report());
  scene.fail_using(query, StatusUse::ignored);
  EXPECT_FALSE(passes(scene, known));
}

TEST(Baseline, NeverExcusesABlindRun) {
  Report blind;
  raise_nothing_audited(blind);
  accept_known(blind, baseline_of(blind));
  EXPECT_TRUE(fails(blind, FailOn::error));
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

TEST(Known, RefusesFilesThatAreEndlessOrMissing) {
  EXPECT_EQ(refusal([] { load_known({.suppress = "/dev/zero"}); }),
            "--suppress /dev/zero: it is larger than the limit of 1.0 MiB");
  EXPECT_THAT(refusal([] { load_known({.baseline = "/dev/zero"}); }), HasSubstr("limit of 64.0 MiB"));
  EXPECT_EQ(refusal([] { load_known({.baseline = "/"}); }), "--baseline /: Is a directory");
}

}  // namespace
}  // namespace cuaudit::report
