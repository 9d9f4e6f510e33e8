// The text report, and the safety of a user's text in it and in XML.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

#include "report/formats/formats.h"
#include "report/wording/printable.h"
#include "tests/report/sample.h"

namespace cuaudit::report {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string text_of(const RecordBuilder& run, const Options& options = {}) {
  return to_text(run.report(options), options);
}

TEST(Text, TellsTheStoryOfAFault) {
  EXPECT_EQ(text_of(sample_run()),
            "error[failed-launch]: kernel `scale(float*, int)` never ran\n"
            "  --> main.cu:41 in run()\n"
            "41 |   scale<<<blocks, 2048>>>(d_image, n);\n"
            "   = a block of 2048 threads exceeds this GPU's limit of 1024 (cudaErrorInvalidValue)\n"
            "   = the error was never read; cudaDeviceSynchronize does not report a refused launch\n"
            "   = so at main.cu:44, the download returned the bytes that were uploaded [stale-result]\n"
            "   buffer of 4.0 MiB: allocated main.cu:35, uploaded main.cu:38 (verified), "
            "given to a refused kernel main.cu:41, downloaded main.cu:44 (verified)\n"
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
            "cuaudit: no errors or warnings. 0 of 2 copies verified; unverified: 2 captured.\n");
  EXPECT_THAT(text_of(run, {.notes = true}), HasSubstr("note[leak]: "));
}

TEST(Text, AFaultCountsAtTheLevelOfItsGravestPart) {
  RecordBuilder run;
  run.raise(Rule::kernel_fault, run.raise(Rule::shallow_copy));
  EXPECT_THAT(text_of(run), HasSubstr("[kernel-fault, error]\n\ncuaudit: 1 error."));
}

TEST(Text, SaysWhatWasMissed) {
  RecordBuilder run;
  run.record.open_calls = {{"cudaMemcpy", run.add_site(12)}};
  run.record.process.gaps = {"CUPTI was not found"};
  run.record.cut = true;
  for (const char* said : {"cudaMemcpy at main.cu:12 never returned", "CUPTI was not found", "was cut off"}) {
    EXPECT_THAT(text_of(run), HasSubstr(said));
  }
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
  run.record.buffers.at(BufferId{1}).steps[2] = {Action::changed_by_kernel, {}, SiteId{1}, 1, 1, 0, 0, 256, 768};
  const std::string text = text_of(run, {.copies = true});
  EXPECT_THAT(text,
              HasSubstr("  main.cu:38 host-to-device: 1 of 1 copies verified (4.0 MiB), digest 0000000000000abc"));
  EXPECT_THAT(text.substr(text.find("buffers:")), HasSubstr("changed by a kernel main.cu:41 (bytes 256 to 1023)"));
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
  const Report tame = run_with_text("x").report(all);
  EXPECT_TRUE(rc::check([&](const std::string& text) {
    const Report may_write_any = run_with_text("x" + text + "x").report(all);
    const auto same_count = [&](auto render, char mark) {
      return std::ranges::count(render(may_write_any, all), mark) == std::ranges::count(render(tame, all), mark);
    };
    RC_ASSERT(printable(printable(text)) == printable(text));
    RC_ASSERT(same_count(to_text, '\n') && same_count(to_text, '\x1b') && same_count(to_coloured_text, '\x1b'));
    RC_ASSERT(same_count(to_html, '<') && same_count(to_junit, '<'));
    RC_ASSERT(same_count(to_json, '\n') && same_count(to_sarif, '\n'));
  }));
}

}  // namespace
}  // namespace cuaudit::report
