// What the digests of a copy lead to.
#include <gtest/gtest.h>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

constexpr Digest old_contents{1}, new_contents{2}, torn{3};

class Verdicts : public testing::Test, protected Program {
 protected:
  void upload(Completion completion, Bytes bytes = buffer_size) {
    completion.copy_id = CopyId{++copies_};
    call(Api::api_cudaMemcpyAsync, Copy{.to = data_, .from = pinned_, .shape = {bytes}, .copy_id = completion.copy_id});
    feed(completion);
  }
  void upload_leaving(Digest after, Bytes bytes = buffer_size) {
    Completion completion;
    completion.source = new_contents;
    completion.before = old_contents;
    completion.after = after;
    upload(completion, bytes);
  }
  void start_kernel_that_may_write_anything() {
    create_stream();
    call(Api::api_cudaLaunchKernel, Launch{.kernel = "k"});
    create_stream();
  }

  const Endpoint data_ = allocate();
  const Endpoint pinned_ = allocate(Memory::pinned);
  std::uint64_t copies_ = 0;
};

TEST_F(Verdicts, ALargeDroppedCopyIsAnErrorBesideAnyKernel) {
  start_kernel_that_may_write_anything();
  upload_leaving(old_contents);
  EXPECT_EQ(alarms(), "error[noop-copy]");
}

TEST_F(Verdicts, SoIsOneOfWhichALargePartDidNotMove) {
  start_kernel_that_may_write_anything();
  Completion completion;
  completion.source = new_contents;
  completion.before = old_contents;
  completion.after = torn;
  completion.unmoved = buffer_size / 2;
  upload(completion);
  EXPECT_EQ(alarms(), "error[corrupt-copy]");
}

TEST_F(Verdicts, SuchAKernelMayHaveUndoneASmallOne) {
  start_kernel_that_may_write_anything();
  upload_leaving(old_contents, 512);
  EXPECT_EQ(alarms(), "warning[noop-copy]");
}

TEST_F(Verdicts, SuchAKernelMayHaveChangedALargeOne) {
  start_kernel_that_may_write_anything();
  upload_leaving(torn);
  EXPECT_EQ(alarms(), "warning[corrupt-copy]");
}

TEST_F(Verdicts, AHistoryDoesNotCallRepeatsVerifiedIfOneWasNot) {
  Completion skipped;
  skipped.skip_reason = Verdict::busy;
  upload(skipped);
  repeat_site();
  upload_leaving(new_contents);
  const Step& step = record().buffers.begin()->second.steps[1];
  EXPECT_EQ(step.count, 2);
  EXPECT_EQ(step.verdict, Verdict::busy);
}

}  // namespace
}  // namespace cuaudit::test
