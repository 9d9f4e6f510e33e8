// Which probe is chosen for each end of a copy.
#include "core/probe/verify/methods.h"

#include <gmock/gmock.h>

#include "core/probe/driver/pointers.h"
#include "tests/support/fake_driver.h"

namespace cuaudit::probe {
namespace {

using test::FakeDriver;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

constexpr Bytes large = Bytes{8} << 20U;

class Choice : public testing::Test {
 protected:
  static Endpoint end_at(void* pointer) {
    Endpoint end{.address = address_of(pointer)};
    examine(end);
    return end;
  }

  [[nodiscard]] std::vector<Method> methods(const Copy& copy, bool destination) const {
    const Methods chosen = methods_for(copy, destination, context_, scratch_);
    return {chosen.list().begin(), chosen.list().end()};
  }

  FakeDriver driver_;
  Scratch scratch_{{FakeDriver::context, 0}};
  std::vector<char> heap_ = std::vector<char>(large);
  const Endpoint pageable_ = end_at(heap_.data());
  const Endpoint device_ = end_at(driver_.allocate(large));
  const Endpoint pinned_ = end_at(driver_.allocate(large, CU_MEMORYTYPE_HOST));
  CopyContext context_{.nothing_can_overtake = true};
};

TEST_F(Choice, PageableMemoryIsHashedAtOnceAndDeviceMemoryByTheKernel) {
  EXPECT_THAT(methods({device_, pageable_, {large}}, false), ElementsAre(Method::now));
  EXPECT_EQ(methods({device_, pageable_, {large}}, true).at(0), Method::kernel);
}

TEST_F(Choice, ATinyCopyIsReadBack) { EXPECT_EQ(methods({device_, pageable_, {400}}, true).at(0), Method::read_back); }

TEST_F(Choice, AKernelIsInTheStreamOnlyWhenNothingCanOvertakeIt) {
  EXPECT_EQ(placement_for(true, scratch_), Placement::in_stream);
  EXPECT_EQ(placement_for(false, scratch_), Placement::aside);
}

TEST_F(Choice, NoKernelIsUsedWhileAnEarlierOneFindsNoMultiprocessor) {
  context_ = {.asynchronous = true};
  context_.hazards.blocks_beside = scratch_.multiprocessors;
  scratch_.starved_probes = 1;
  for (const bool destination : {false, true}) {
    EXPECT_THAT(methods({pinned_, device_, {large}}, destination),
                AllOf(Not(IsEmpty()), Not(Contains(Method::kernel))));
  }
}

TEST_F(Choice, APinnedSourceThatQueuedWorkMayWriteIsReadInStreamOrder) {
  context_ = {.asynchronous = true};
  EXPECT_EQ(methods({device_, pinned_, {large}}, false).at(0), Method::now);
  context_.source_stable = false;
  EXPECT_NE(methods({device_, pinned_, {large}}, false).at(0), Method::now);
}

TEST_F(Choice, NothingIsReadPastTheEndOfABuffer) {
  const Methods chosen = methods_for({device_, pageable_, {large + 1}}, true, context_, scratch_);
  EXPECT_TRUE(chosen.list().empty());
  EXPECT_EQ(chosen.why_none, Verdict::unreadable);
}

}  // namespace
}  // namespace cuaudit::probe
