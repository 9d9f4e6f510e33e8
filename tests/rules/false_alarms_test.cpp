// Correct programs that look like a fault, each beside the fault that it looks like.
#include <gtest/gtest.h>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

class FalseAlarms : public testing::Test, protected Program {
 protected:
  // From a stack array whose first word points at a pinned block of the copy's size.
  void upload_words(std::size_t pointers) {
    constexpr Bytes bytes = 128;
    Copy copy{.to = data_,
              .from = {.declared = DeclaredKind::host,
                       .address = Address{0x7FFF0000},
                       .pointer = {Memory::stack},
                       .pointee = {Memory::pinned, {Address{0x5000}, bytes}}},
              .shape = {bytes}};
    for (std::size_t i = 0; i < pointers; i++)
      copy.pointers.push_back({8 * i, Address{0x5000 + i * bytes}, Memory::pinned});
    call(Api::api_cudaMemcpy, copy);
  }
  void download_a_quarter_after_kernel_on(std::uint64_t elements) {
    call(Api::api_cudaMemcpy, Copy{.to = data_, .from = heap_, .shape = {buffer_size}});
    Launch launch = kernel_on(data_);
    launch.arguments.push_back({1, Passing::scalar, 4, elements, "int"});
    call(Api::api_cudaLaunchKernel, launch);
    call(Api::api_cudaMemcpy, Copy{.to = heap_, .from = data_, .shape = {buffer_size / 4}});
  }
  void download_other_buffer_after_kernel_on(std::string_view type, std::uint16_t size) {
    const Endpoint other = allocate();
    call(Api::api_cudaMemcpy, Copy{.to = data_, .from = heap_, .shape = {buffer_size}});
    Launch launch = kernel_on(data_);
    launch.arguments[0].type = type;
    launch.arguments[0].size = size;
    call(Api::api_cudaLaunchKernel, launch);
    call(Api::api_cudaMemcpy, Copy{.to = heap_, .from = other, .shape = {buffer_size}});
  }

  const Endpoint data_ = allocate();
  const Endpoint heap_{.declared = DeclaredKind::host,
                       .address = Address{0x100000},
                       .pointer = {Memory::heap, {Address{0x100000}, buffer_size}}};
};

TEST_F(FalseAlarms, ATableOfPointersIsNotTheAddressOfOne) {
  upload_words(16);
  upload_words(2);
  EXPECT_EQ(alarms(), "");
  upload_words(1);
  EXPECT_EQ(alarms(), "error[wrong-pointer]");
}

TEST_F(FalseAlarms, ADownloadOfThePartThatTheKernelWorkedOnIsNotShort) {
  download_a_quarter_after_kernel_on(buffer_size / 16);
  EXPECT_EQ(alarms(), "");
}

TEST_F(FalseAlarms, ItIsShortIfTheKernelWorkedOnAll) {
  download_a_quarter_after_kernel_on(buffer_size / 4);
  EXPECT_EQ(alarms(), "warning[short-copy]");
}

TEST_F(FalseAlarms, ALargeStructMayPointAtAnyBuffer) {
  download_other_buffer_after_kernel_on("Scene*", 0);
  EXPECT_EQ(alarms(), "");
}

TEST_F(FalseAlarms, ALargeArrayOfNumbersPointsAtNone) {
  download_other_buffer_after_kernel_on("float*", 4);
  EXPECT_EQ(alarms(), "warning[uninitialized-read]");
}

}  // namespace
}  // namespace cuaudit::test
