// A function is redirected only if the instructions under the jump can run elsewhere.
#include "core/platform/detour.h"

#include <gtest/gtest.h>

#include <vector>

namespace cuaudit::platform {
namespace {

std::optional<std::size_t> prefix_of(std::vector<std::uint8_t> code) {
  constexpr std::uint8_t trap = 0xCC;
  code.resize(16, trap);
  return movable_prefix(code);
}

TEST(MovablePrefix, TakesWholeInstructionsOfUsualOpenings) {
  EXPECT_EQ(prefix_of({0xF3, 0x0F, 0x1E, 0xFA, 0x55}), 5U);                    // endbr64; push %rbp
  EXPECT_EQ(prefix_of({0x55, 0x48, 0x89, 0xE5, 0x41, 0x57}), 6U);              // push; mov %rsp,%rbp; push %r15
  EXPECT_EQ(prefix_of({0x53, 0x48, 0x83, 0xEC, 0x20}), 5U);                    // push; sub $32,%rsp
  EXPECT_EQ(prefix_of({0x48, 0x81, 0xEC, 0x00, 0x01, 0x00, 0x00}), 7U);        // sub $256,%rsp
  EXPECT_EQ(prefix_of({0x31, 0xC0, 0x48, 0x63, 0xFF, 0xE8, 0, 0, 0, 0}), 5U);  // xor; movsxd; call
}

TEST(MovablePrefix, RefusesWhatDependsOnItsAddress) {
  EXPECT_EQ(prefix_of({0x48, 0x8B, 0x05, 1, 2, 3, 4}), std::nullopt);  // mov x(%rip),%rax
  EXPECT_EQ(prefix_of({0x83, 0x3D, 1, 2, 3, 4, 0}), std::nullopt);     // cmpl $0,x(%rip)
  EXPECT_EQ(prefix_of({0x55, 0xE8, 1, 2, 3, 4}), std::nullopt);        // push; call
  EXPECT_EQ(prefix_of({0xE9, 1, 2, 3, 4}), std::nullopt);              // jmp, as after a redirection
  EXPECT_EQ(prefix_of({0x55, 0x74, 0x02, 0x53, 0x53}), std::nullopt);  // push; je
}

TEST(MovablePrefix, RefusesAFunctionShorterThanTheJump) {
  EXPECT_EQ(prefix_of({0x31, 0xC0, 0xC3, 0x55, 0x55}), std::nullopt);  // xor; ret; the next function
}

TEST(MovablePrefix, RefusesAnInstructionThatIsCutOff) {
  const std::vector<std::uint8_t> code{0x55, 0x48, 0x81, 0xEC, 0x00, 0x01, 0x00, 0x00};
  for (std::size_t size = 0; size < code.size(); size++) {
    EXPECT_EQ(movable_prefix(std::span(code).first(size)), std::nullopt) << size;
  }
  EXPECT_EQ(movable_prefix(code), code.size());
}

}  // namespace
}  // namespace cuaudit::platform
