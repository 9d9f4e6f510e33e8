// The text report, and the safety of a user's text in it and in XML.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

#include "report/formats/formats.h"
#include "report/wording/printable.h"
#include "tests/report/sample.h"

namespace cuaudit::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string text_of(const RecordBuilder& run, const Options& options = {}) {
  return to_text(run.report(options), options);
}

TEST(Text, ShowsAFaultWithItsConsequenceAndItsBuffer) {
  EXPECT_EQ(
      text_of(sample_run()),
      "error[failed-launch]: kernel `scale(float*, int)` never ran\n"
      "  --> main.cu:41 in run()\n"
      "41 |   scale<<<blocks, 2048>>>(d_image, n);\n"
      "   = a block of 2048 threads exceeds this GPU's limit of 1024 (cudaErrorInvalidValue)\n"
      "   = it was launched as <<<512, 2048>>>\n"
      "   = the error was never read; cudaDeviceSynchronize does not report a refused launch\n"
      "   = so at main.cu:44, the download returned the bytes that were uploaded before the launch [stale-result]\n"
      "   buffer of 4.0 MiB, the latest step first:\n"
      "     downloaded at main.cu:44 (verified)\n"
      "     given to refused kernel `scale` at main.cu:41\n"
      "     uploaded at main.cu:38 (verified)\n"
      "     allocated at main.cu:35\n"
      "help: use at most 1024 threads a block, and test cudaGetLastError() after the launch\n"
      "\n"
      "cuaudit: 1 error. 2 of 2 copies verified (8.0 MiB). 0 of 1 launches ran. "
      "NVIDIA H100, runtime 13.0 (static).\n");
}

TEST(Text, NotesAreOnlyCountedUnlessAskedFor) {
  RecordBuilder run;
  run.raise(Rule::leak);
  run.record.copies.push_back({.copies = {0, 0, 0, 0, 0, 2}});
  EXPECT_EQ(text_of(run),
            "cuaudit: 1 note not shown; see --notes\n"
            "cuaudit: incomplete: 2 of 2 copies could not be checked (other nodes of a graph may have changed an end). "
            "0 of 2 copies verified; unverified: 2 captured.\n");
  EXPECT_THAT(text_of(run, {.notes = true}), HasSubstr("note[leak]: "));
}

TEST(Text, AFaultCountsAtTheLevelOfItsHighestPart) {
  RecordBuilder run;
  run.raise(Rule::kernel_fault, run.raise(Rule::shallow_copy));
  EXPECT_THAT(text_of(run), HasSubstr("[kernel-fault, error]\n\ncuaudit: 1 error."));
}

TEST(Text, SaysWhatWasMissed) {
  RecordBuilder run;
  run.record.open_calls = {{"cudaMemcpy", run.add_site(12)}};
  run.record.unchecked = {{Omission::unseen_calls, "CUPTI was not found"}};
  run.record.cut = true;
  for (const char* said :
       {"cudaMemcpy at main.cu:12 was in progress when the process ended", "CUPTI was not found", "was cut off"}) {
    EXPECT_THAT(text_of(run), HasSubstr(said));
  }
}

TEST(Text, AProgramThatFailedIsNotCalledCleanAndItsLastFailedCallIsShown) {
  RecordBuilder run;
  run.fail(Rule::unchecked_error, StatusUse::read);
  run.record.last_failure = run.fail(Rule::unchecked_error, StatusUse::read);
  EXPECT_THAT(text_of(run), AllOf(HasSubstr("no errors or warnings"), Not(HasSubstr("main.cu"))));
  run.record.exit_status = 1;
  EXPECT_THAT(text_of(run), AllOf(HasSubstr("--> main.cu:20"), HasSubstr("the last CUDA call that failed"),
                                  HasSubstr("exited with status 1"), Not(HasSubstr("main.cu:10")),
                                  Not(HasSubstr("no errors or warnings"))));
}

TEST(Text, TheLastFailedCallIsShownInFullUnderAnotherFinding) {
  RecordBuilder run;
  run.record.last_failure = run.fail(Rule::unchecked_error, StatusUse::read, run.raise(Rule::kernel_fault));
  run.record.exit_status = 1;
  EXPECT_THAT(text_of(run), HasSubstr("--> main.cu:20"));
}

TEST(Text, AHangNamesItsKernel) {
  RecordBuilder run;
  run.record.exited = false;
  run.record.totals.launches = 10;
  run.record.kernels = {"spin(int*)"};
  run.record.running = {1, 1, 2, {{{run.add_site(12), KernelId{1}, 3}}}};
  EXPECT_THAT(text_of(run), AllOf(HasSubstr("the GPU had not finished launch 3 of kernel `spin(int*)` at main.cu:12"),
                                  HasSubstr("7 of 10 launches ran"), Not(HasSubstr("no errors or warnings"))));
}

TEST(Text, AHistoryNamesTheCallersOfAWrapper) {
  RecordBuilder run = sample_run();
  const Frame main{"app", 1, "main", "main.cu", 90};
  for (auto& [id, site] : run.record.sites) site.callers = {main};
  Site& allocation = run.record.sites.at(run.record.buffers.at(BufferId{1}).steps[0].site);
  allocation.callers = {allocation.location, main};
  allocation.location = {"app", 2, "allocate()", "util.h", 7};
  EXPECT_THAT(text_of(run), HasSubstr("uploaded at main.cu:38 (verified)\n     allocated at util.h:7 via main.cu:35"));
}

TEST(Formats, AnIncompleteRecordIsAFailureInEach) {
  RecordBuilder run;
  EXPECT_THAT(to_sarif(run.report(), {}), HasSubstr(R"("executionSuccessful": true)"));
  EXPECT_THAT(to_junit(run.report(), {}), Not(HasSubstr("<failure")));
  run.record.cut = true;
  EXPECT_THAT(to_sarif(run.report(), {}), HasSubstr(R"("executionSuccessful": false)"));
  EXPECT_THAT(to_junit(run.report(), {}), AllOf(HasSubstr(R"(failures="1")"), HasSubstr("<failure")));
  EXPECT_THAT(to_json(run.report(), {}), HasSubstr(R"("complete": false)"));
  EXPECT_THAT(text_of(run), Not(HasSubstr("no errors or warnings")));
}

TEST(Text, HintsOnceAtDebugInformation) {
  RecordBuilder run;
  run.site(run.raise(Rule::short_copy)).location = {"/bin/app", 0x1a2b, "run()"};
  run.site(run.raise(Rule::short_copy)).location = {"/bin/app", 0x2000};
  const std::string text = text_of(run);
  EXPECT_THAT(text, HasSubstr("--> app+0x1a2b in run()\n"));
  EXPECT_THAT(text, HasSubstr("build with -g"));
  EXPECT_EQ(text.find("with -g"), text.rfind("with -g"));
}

TEST(Text, ListsCopiesAndBuffersAndShowsBytesOnlyWithValues) {
  RecordBuilder run = sample_run();
  run.record.buffers.at(BufferId{1}).steps[2] = {Action::changed_by_kernel, {}, SiteId{1}, 1, {}, 1, 0, 0, 256, 768};
  const std::string text = text_of(run, {.copies = true});
  EXPECT_THAT(text,
              HasSubstr("  main.cu:38 host-to-device: 1 of 1 copies verified (4.0 MiB), digest 0000000000000abc"));
  EXPECT_THAT(text.substr(text.find("buffers:")), HasSubstr("changed by a kernel at main.cu:41 (bytes 256 to 1023)"));
  EXPECT_THAT(text, Not(HasSubstr("01 02 ff")));
  EXPECT_THAT(text_of(run, {.values = true}), HasSubstr("    0000  01 02 ff\n"));
}

TEST(Printable, KeepsTextAndSpellsOutTheRest) {
  EXPECT_EQ(printable("größe <&\"> 核 \U0001F600"), "größe <&\"> 核 \U0001F600");
  EXPECT_EQ(printable("\x1b[2J\n\t\xff"), "\\x1b[2J\\x0a \\xff");
  EXPECT_EQ(printable("\xc2\x9b\xed\xa0\x80\xc0\xaf\xe2\x82"), "\\xc2\\x9b\\xed\\xa0\\x80\\xc0\\xaf\\xe2\\x82");
}

TEST(Printable, AnyTextLeavesTheShapeOfEachFormatAlone) {
  const Options all{.copies = true, .values = true, .notes = true};
  const Report plain = run_with_text("x").report(all);
  EXPECT_TRUE(rc::check([&](const std::string& text) {
    const Report hostile = run_with_text("x" + text + "x").report(all);
    const auto same_count = [&](auto render, char mark) {
      return std::ranges::count(render(hostile, all), mark) == std::ranges::count(render(plain, all), mark);
    };
    RC_ASSERT(printable(printable(text)) == printable(text));
    RC_ASSERT(same_count(to_text, '\n') && same_count(to_text, '\x1b') && same_count(to_coloured_text, '\x1b'));
    RC_ASSERT(same_count(to_html, '<') && same_count(to_junit, '<'));
    RC_ASSERT(same_count(to_json, '\n') && same_count(to_sarif, '\n'));
  }));
}

}  // namespace
}  // namespace cuaudit::report
