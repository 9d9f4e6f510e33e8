// Parameters are read from a kernel's demangled name.
#include "core/probe/driver/signature.h"

#include <gtest/gtest.h>

#include <random>

namespace cuaudit::probe {
namespace {

// Such as "pointer:4 scalar:4".
std::string parsed(std::string_view name) {
  std::string text;
  for (const Parameter& parameter : parse_signature(name)) {
    text += (text.empty() ? "" : " ") + std::string(name_of(parameter.passing)) + ':' + std::to_string(parameter.size);
  }
  return text;
}

TEST(Signature, ScalarsAndPointers) {
  EXPECT_EQ(parsed("scale(float*, double const*, int)"), "pointer:4 const-pointer:8 scalar:4");
  EXPECT_EQ(parsed("k(unsigned char, unsigned long long, bool)"), "scalar:1 scalar:8 scalar:1");
  EXPECT_EQ(parsed("k(void*, Node*, float4*)"), "pointer:0 pointer:0 pointer:16");
}

TEST(Signature, Qualifiers) {
  EXPECT_EQ(parsed("k(int volatile*, int const volatile*)"), "volatile-pointer:4 volatile-pointer:4");
  EXPECT_EQ(parsed("k(float const* restrict, float* const)"), "const-pointer:4 pointer:4");
  EXPECT_EQ(parsed("k(float const**, float* const*)"), "pointer:0 const-pointer:0");
  EXPECT_EQ(parsed("k(float (*) [16], float const (*) [4][4])"), "pointer:4 const-pointer:4");
}

TEST(Signature, AnyOtherTypeMayHoldPointers) {
  EXPECT_EQ(parsed("k(Image, cuda::std::span<float*, 4ul>, void (*)(int, int))"), "member:0 member:0 member:0");
}

TEST(Signature, BracketsBeforeAndInsideTheList) {
  EXPECT_EQ(parsed("void (anonymous namespace)::k<(bool)1, ((3)>(2))>(int*)"), "pointer:4");
  const auto parameters = parse_signature("void each<main::{lambda(int, int)#1}>(main::{lambda(int, int)#1}, long)");
  ASSERT_EQ(parameters.size(), 2U);
  EXPECT_EQ(parameters[0].type, "main::{lambda(int, int)#1}");
  EXPECT_EQ(parameters[1].type, "long");
}

TEST(Signature, NoList) {
  for (const char* name : {"", "triton_kernel", "k()", ")", "k(int", "int, int)"}) EXPECT_EQ(parsed(name), "") << name;
}

TEST(Signature, AnyTextGivesViewsOfItself) {
  constexpr auto words = spelled("(", ")", "<", ">", ",", "*", " const", " (*) [", "]", " ", "int", "unsigned ");
  std::mt19937 random(1);
  for (int round = 0; round < 5000; round++) {
    std::string name = "k(";
    for (auto count = random() % 8; count > 0; count--) name += words.at(random() % words.size());
    name += ')';
    for (const Parameter& parameter : parse_signature(name)) {
      const Range whole{address_of(name.data()), name.size()};
      ASSERT_TRUE(whole.covers({address_of(parameter.type.data()), parameter.type.size()})) << name;
    }
  }
}

}  // namespace
}  // namespace cuaudit::probe
