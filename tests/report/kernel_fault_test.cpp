// What a kernel-fault says: how sure it is, its advice and its command.
#include <gmock/gmock.h>

#include "report/formats/formats.h"
#include "tests/report/records.h"

namespace cuaudit::report {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class KernelFault : public testing::Test, protected RecordBuilder {
 protected:
  Diagnostic worded(const Options& options = {}) {
    at(id_).facts = fault_;
    at(id_).kernel = "scale(float*)";
    return report(options).diagnostics.at(0);
  }

  std::string text() {
    worded();
    return to_text(report(), {});
  }

  const FindingId id_ = raise(Rule::kernel_fault);
  facts::KernelFault fault_{Status::illegal_address, {{at(id_).site, "scale(float*)", "_Z5scalePf", 24, 24}}, 1};
};

TEST_F(KernelFault, NamesTheLaunchAndEndsWithACommandThatAShellReadsBack) {
  record.process.command = {"./my app", "it's", "$(x)", "-n=3"};
  EXPECT_EQ(worded().message, "launch 24 of kernel `scale(float*)` faulted with cudaErrorIllegalAddress");
  EXPECT_THAT(worded().help, EndsWith("cuaudit --kernel scale app ARG..."));
  EXPECT_THAT(worded({.command_lines = true}).help,
              EndsWith(R"x(cuaudit --kernel scale './my app' 'it'\''s' '$(x)' -n=3)x"));
}

TEST_F(KernelFault, ListsTheSuspectsWhenItCannotKnow) {
  fault_.suspects.push_back({add_site(12), "shift(int*)", "_Z5shiftPi", 3, 5});
  fault_.suspect_count = 4;
  EXPECT_THAT(text(), AllOf(HasSubstr("one of these 4 launches faulted"),
                            HasSubstr("launches 3 to 5 of kernel `shift(int*)` at main.cu:12"),
                            HasSubstr("CUDA_LAUNCH_BLOCKING=1"), Not(HasSubstr("--kernel-name"))));
}

TEST_F(KernelFault, AdmitsWorkThatWasNotSeen) {
  fault_.unseen_work = true;
  EXPECT_THAT(worded().message, HasSubstr("or work that was not seen"));
}

TEST_F(KernelFault, TheAdviceFitsTheError) {
  for (const auto& [status, word] : {std::pair{Status::assertion, "assert"},
                                     {Status::launch_timeout, "watchdog"},
                                     {Status::ecc_uncorrectable, "ECC"},
                                     {Status::illegal_instruction, "function pointer"},
                                     {Status::misaligned_address, "aligned"}}) {
    fault_.status = status;
    EXPECT_THAT(worded().help, AllOf(HasSubstr(word), Not(HasSubstr("indices"))));
  }
}

TEST_F(KernelFault, ShowsAPointerAsItsBufferAndWarnsOfIndicesOnlyInALargeOne) {
  facts::PassedArgument pointer{{0, Passing::pointer, 4, 0x7000, "float*"}, facts::BufferOffset{add_site(3), 4096, 64}};
  fault_.launch.arguments = {{pointer}};
  EXPECT_THAT(text(), AllOf(HasSubstr("<<<1, 1>>>([4.0 KiB from main.cu:3] + 64 B)"), Not(HasSubstr("32-bit"))));
  pointer.buffer = {add_site(3), Bytes{3} << 30U};
  fault_.launch.arguments = {{pointer}};
  EXPECT_THAT(text(), HasSubstr("32-bit"));
}

}  // namespace
}  // namespace cuaudit::report
