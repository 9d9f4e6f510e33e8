// How a kernel's arguments are shown.
#include "report/wording/facts/terms.h"

#include <gtest/gtest.h>

#include <bit>
#include <limits>

namespace cuaudit::report {
namespace {

std::string float_argument(float number) {
  return scalar_value({.size = 4, .value = std::bit_cast<std::uint32_t>(number), .type = "float"});
}

TEST(ScalarValue, TellsNeighbouringFloatsApart) {
  EXPECT_EQ(float_argument(1.0F), "1");
  EXPECT_EQ(float_argument(1.0000001F), "1.0000001");
  EXPECT_EQ(float_argument(16777216.0F), "1.6777216e+07");
  EXPECT_EQ(float_argument(16777218.0F), "1.6777218e+07");
}

TEST(ScalarValue, GivesAFloatNoNeedlessDigits) {
  EXPECT_EQ(float_argument(0.1F), "0.1");
  EXPECT_EQ(float_argument(100000.0F), "100000");
  EXPECT_EQ(float_argument(1e10F), "1e+10");
  EXPECT_EQ(float_argument(-std::numeric_limits<float>::infinity()), "-inf");
}

TEST(KernelPhrase, NamesTheUsersLambda) {
  EXPECT_EQ(kernel_phrase("void each<main::{lambda(int)#2}>(int, main::{lambda(int)#2})"),
            "the kernel of lambda 2 of `main`");
  EXPECT_EQ(
      kernel_phrase("void Kokkos::Impl::launch<Kokkos::Impl::ParallelFor<Kokkos::fill(int)::{lambda()#1}, "
                    "ns::reset<double>(int, Kokkos::View<double**, X>&)::{lambda(int, int)#12}, Kokkos::Cuda> >(int)"),
      "the kernel of lambda 12 of `reset`");
  EXPECT_EQ(kernel_phrase("scale(float*)"), "kernel `scale(float*)`");
}

}  // namespace
}  // namespace cuaudit::report
