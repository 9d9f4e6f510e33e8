// The filter of pages that have held an allocation.
#include "core/probe/driver/cuda_pages.h"

#include <gtest/gtest.h>

#include <memory>

namespace cuaudit::probe {
namespace {

constexpr Address arena{0x500100000000};

TEST(CudaPages, HoldEveryByteOfARangeAndNotItsSurroundings) {
  for (const Bytes size : {1UL, 3UL << 21U, 80UL << 30U}) {
    const auto pages = std::make_unique<CudaPages>();
    const Range range{arena + 4096, size};
    pages->add(range);
    for (const Bytes offset : {0UL, size / 2, size - 1})
      EXPECT_TRUE(pages->may_hold(raw(range.begin + offset))) << size;
    EXPECT_FALSE(pages->may_hold(raw(arena) - 1)) << size;
    EXPECT_FALSE(pages->may_hold(raw(range.end()) + (1U << 21U))) << size;
  }
}

}  // namespace
}  // namespace cuaudit::probe
