// Findings are placed at the user's own line, and what was accepted before stays accepted.
#include <gmock/gmock.h>

#include "report/findings/groups.h"
#include "report/formats/formats.h"
#include "report/wording/phrases.h"
#include "tests/report/records.h"

namespace cuaudit::report {
namespace {

using testing::HasSubstr;

Frame frame(const std::string& file, int line, const std::string& function = "run()") {
  return {"/project/app", 0x1000, function, file, line, "code of line " + std::to_string(line)};
}

class OwnCode : public testing::Test, protected RecordBuilder {
 protected:
  FindingId raise_at(std::vector<Frame> frames) {
    const FindingId id = raise(Rule::noop_copy);
    site(id) = {
        .location = frames.front(), .callers = {frames.begin() + 1, frames.end()}, .source = frames.front().source};
    return id;
  }

  static std::vector<Frame> through_kokkos(int line) {
    std::vector<Frame> frames(12, frame("/opt/include/Kokkos_Cuda.hpp", 371, "Kokkos::Impl::launch()"));
    frames.push_back(frame("/project/heat.cpp", line, "step(Kokkos::View<double*>)"));
    return frames;
  }

  [[nodiscard]] std::string place(const Options& options = {}) const {
    return brief_place(report(options).diagnostics.at(0).location);
  }

  [[nodiscard]] bool passes(const std::string& baseline, const Options& options = {}) const {
    return !fails(accepted({.baseline = Baseline(baseline)}, options), FailOn::warning);
  }

  const std::vector<Frame> through_wrapper_{frame("/vendor/context.h", 71, "upload(float*)"),
                                            frame("/project/util.h", 9, "send(Context&)"),
                                            frame("/project/main.cu", 20, "main")};
};

TEST_F(OwnCode, KokkosIsPassedOverAndItsFramesUnfoldInHtml) {
  raise_at(through_kokkos(21));
  EXPECT_EQ(place(), "heat.cpp:21");
  EXPECT_EQ(report().diagnostics.at(0).source, "code of line 21");
  EXPECT_THAT(to_text(report(), {}), HasSubstr("the call itself is at Kokkos_Cuda.hpp:371"));
  EXPECT_THAT(to_html(report(), {}), HasSubstr("<li>/opt/include/Kokkos_Cuda.hpp:371 in Kokkos::Impl::launch()</li>"));
}

TEST_F(OwnCode, SoIsWhatSkipMatchesOrLiesOutsideTheSourceRoot) {
  raise_at(through_wrapper_);
  EXPECT_EQ(place(), "context.h:71");
  EXPECT_EQ(place({.skip = {"context.h"}}), "util.h:9");
  EXPECT_EQ(place({.skip = {"^upload$", "send"}}), "main.cu:20");
  EXPECT_EQ(place({.skip = {"context.h", "Context"}}), "util.h:9");
  EXPECT_EQ(place({.source_root = "/project"}), "util.h:9");
}

TEST_F(OwnCode, AFindingStaysWhereItIsIfNoFrameIsTheUsers) {
  raise_at(through_wrapper_);
  EXPECT_EQ(place({.skip = {"*"}}), "context.h:71");
  EXPECT_EQ(place({.source_root = "/elsewhere"}), "context.h:71");
}

TEST_F(OwnCode, AFingerprintAndASuppressionOutlastTheOptions) {
  raise_at(through_wrapper_);
  const Options skipping{.skip = {"context.h", "util.h"}};
  EXPECT_EQ(report().diagnostics.at(0).fingerprint, report(skipping).diagnostics.at(0).fingerprint);
  EXPECT_FALSE(fails(accepted({.suppressions = parse_suppressions("*:vendor/")}, skipping), FailOn::warning));
}

TEST_F(OwnCode, ABaselineThatKeptOnlyKokkossFramesStillAccepts) {
  std::vector<Frame> kept = through_kokkos(21);
  kept.resize(1 + callers_kept);
  raise_at(kept);
  const std::string baseline = to_json(report(), {});
  record.findings.clear();
  raise_at(through_kokkos(21));
  raise_at(through_kokkos(40));
  EXPECT_TRUE(passes(baseline));
}

TEST_F(OwnCode, ANewBaselineTellsTheUsersLinesApart) {
  raise_at(through_kokkos(21));
  const std::string baseline = to_json(report(), {});
  EXPECT_TRUE(passes(baseline));
  raise_at(through_kokkos(40));
  EXPECT_FALSE(passes(baseline));
}

TEST_F(OwnCode, ViaNamesTheCallerThatTellsUsesOfAWrapperApart) {
  const auto made_at = [&](int line) {
    const SiteId id = add_site(0);
    record.sites[id] = {.location = frame("context.h", 71),
                        .callers = {frame("context.h", 128), frame("fields.cpp", line), frame("main.cpp", 204)}};
    return id;
  };
  made_at(30);
  const FindingId id = raise(Rule::noop_copy);
  at(id).facts = facts::Worded{"wrong", {{"allocated", made_at(31)}}};
  EXPECT_THAT(to_text(report(), {}), HasSubstr("allocated at context.h:71 via fields.cpp:31"));
}

}  // namespace
}  // namespace cuaudit::report
