// Counts and scalar arguments that look wrong, and the correct programs that resemble them.
#include <gtest/gtest.h>

#include <bit>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

constexpr const char* short_copy = "warning[short-copy]";

class Counts : public testing::Test, protected Program {
 protected:
  static constexpr Bytes elements = buffer_size / 4;

  void fill(Bytes offset, Bytes count) {
    Endpoint to = data_;
    to.address = to.address + offset;
    call(Api::api_cudaMemset, Fill{.to = to, .shape = {count}, .unit = 1});
  }
  void launch_with(Passing passing, std::string_view type, std::uint16_t size, std::uint64_t value) {
    Launch launch = kernel_on(data_);
    launch.arguments.push_back({1, passing, size, value, type});
    call(Api::api_cudaLaunchKernel, launch);
  }
  void launch_over(std::uint64_t count) { launch_with(Passing::scalar, "int", 4, count); }
  void download(Bytes count) {
    const Endpoint host{.declared = DeclaredKind::host, .address = Address{0x5000}, .pointer = {Memory::stack}};
    call(Api::api_cudaMemcpy, Copy{.to = host, .from = data_, .shape = {count}});
  }

  const Endpoint data_ = allocate();
};

TEST_F(Counts, AFillOfAsManyBytesAsTheKernelHasElementsIsShort) {
  fill(0, elements);
  launch_over(elements);
  EXPECT_EQ(alarms(), short_copy);
}

TEST_F(Counts, AFillOfJustThePartThatTheKernelUsesIsNot) {
  fill(0, elements);
  launch_over(elements / 4);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Counts, NorIsTheFirstOfFourQuarters) {
  for (Bytes offset = 0; offset < buffer_size; offset += elements) {
    fill(offset, elements);
    launch_over(elements);
  }
  EXPECT_EQ(alarms(), "");
}

TEST_F(Counts, AnEmptyDownloadStandsUntilAnotherBringsAResult) {
  launch(data_);
  download(0);
  EXPECT_EQ(alarms(), short_copy);
  download(4);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Counts, AnEmptyDownloadMayFollowACountInManagedMemory) {
  launch(data_);
  launch(allocate(Memory::managed));
  download(0);
  wait_for_device();
  EXPECT_EQ(alarms(), "");
}

TEST_F(Counts, AnEmptyDownloadMayFollowAResultThatAnotherProcessReads) {
  call(Api::api_cudaIpcGetMemHandle, Export{data_.address});
  launch(data_);
  download(0);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Counts, UsualFloatingValuesPass) {
  for (const float value : {0.0F, -0.0F, 1.0F, 1e-38F, 1e-40F, std::numeric_limits<float>::quiet_NaN()}) {
    launch_with(Passing::scalar, "float", 4, std::bit_cast<std::uint32_t>(value));
    launch_with(Passing::scalar, "double", 8, std::bit_cast<std::uint64_t>(double{value}));
  }
  launch_with(Passing::scalar, "float", 4, UINT32_MAX);
  EXPECT_EQ(alarms(), "");
}

TEST_F(Counts, ANegativeIntegerInAFloatIsNamed) {
  launch_with(Passing::scalar, "float", 4, static_cast<std::uint32_t>(-7));
  EXPECT_EQ(std::get<facts::IntegerAsFloat>(finding(Rule::argument_mismatch).facts).integer, -7);
}

TEST_F(Counts, SoIsAFloatInADouble) {
  launch_with(Passing::scalar, "double", 8, std::bit_cast<std::uint32_t>(2.5F));
  EXPECT_TRUE(std::holds_alternative<facts::FloatAsDouble>(finding(Rule::argument_mismatch).facts));
}

}  // namespace
}  // namespace cuaudit::test
