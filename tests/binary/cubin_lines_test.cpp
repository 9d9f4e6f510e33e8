#include "report/binary/symbolize/cubin_lines.h"

#include <set>

#include "tests/binary/cubins.h"

namespace cuaudit::report {
namespace {

using testing::Contains;
using testing::ContainsRegex;

class KernelLines : public CubinTest {
 protected:
  KernelLines() {
    constexpr std::string_view prefix = "// line: ";
    std::ifstream source(KERNELS_SOURCE);
    int number = 1;
    for (std::string text; std::getline(source, text); number++) {
      if (const auto at = text.find(prefix); at != std::string::npos) marks[number] = text.substr(at + prefix.size());
    }
  }

  // The frames of each instruction, as "FUNCTION at MARK; ...".
  [[nodiscard]] std::set<std::string> stacks() const {
    const CubinLines lines(cubin);
    std::set<std::string> all;
    for (const auto& [symbol, code] : functions) {
      for (std::size_t offset = 0; offset < code.size(); offset += 16) {
        std::string text;
        for (const Frame& frame : lines.frames_at(symbol, offset)) {
          EXPECT_EQ(frame.offset, offset);
          std::error_code error;
          const bool is_marked =
              marks.contains(frame.line) && std::filesystem::equivalent(frame.file, KERNELS_SOURCE, error);
          text += (text.empty() ? "" : "; ") + frame.function + (is_marked ? " at " + marks.at(frame.line) : "");
        }
        all.insert(text);
      }
    }
    return all;
  }

  std::map<int, std::string> marks;
};

TEST_P(KernelLines, LeadThroughInlinedCalls) {
  EXPECT_THAT(stacks(), Contains("inner(int*) at inner; outer(int*) at outer; inlines at inlines"));
}

TEST_P(KernelLines, NameAFunctionThatIsNotInlined) { EXPECT_THAT(stacks(), Contains("apart(int*) at apart")); }

TEST_P(KernelLines, NameTemplatesAndLambdas) {
  const auto all = stacks();
  EXPECT_THAT(all, Contains("void fill<float>(float*) at fill"));
  EXPECT_THAT(all, Contains("void fill<char>(char*) at fill"));
  EXPECT_THAT(all, Contains(ContainsRegex(is_debug ? "^launch.* at lambda$" : "^launch.* at lambda; .* at each$")));
}

TEST_P(KernelLines, AreNoneOutsideTheCode) {
  const CubinLines lines(cubin);
  for (const auto& frames : {lines.frames_at("plain", code_of("plain").size()), lines.frames_at("plain", 1ULL << 32U),
                             lines.frames_at("missing", 0)}) {
    ASSERT_EQ(frames.size(), 1U);
    EXPECT_EQ(frames[0].file, "");
  }
}

INSTANTIATE_TEST_SUITE_P(Flavours, KernelLines, cubins_except("bare"), [](const auto& test) { return test.param; });

TEST(CubinWithoutLines, GivesTheFunctionAndOffset) {
  for (const auto& cubin : {read_cubin("bare_75"), std::vector<std::uint8_t>(), std::vector<std::uint8_t>(99, 1)}) {
    const auto frames = CubinLines(cubin).frames_at("_Z4fillIfEvPT_", 32);
    ASSERT_EQ(frames.size(), 1U);
    EXPECT_EQ(frames[0].function, "void fill<float>(float*)");
    EXPECT_EQ(frames[0].offset, 32U);
    EXPECT_EQ(frames[0].file, "");
    EXPECT_EQ(frames[0].line, 0);
  }
}

}  // namespace
}  // namespace cuaudit::report
