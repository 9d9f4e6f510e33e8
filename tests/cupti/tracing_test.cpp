// When a module is patched, on a model of a GPU. The stand-in for the Sanitizer API records no access.
#include <elf.h>

#include "core/trace/cubin.h"
#include "tests/cupti/gpu_process.h"

namespace cuaudit::test {
namespace {

constexpr std::uint64_t exit_instruction = 0x14D, fence_instruction = 0x192;

// It has the kernel that every launch names, of one instruction.
std::vector<std::uint8_t> cubin_of(std::uint64_t instruction) {
  struct Image {
    Elf64_Ehdr header;
    std::array<Elf64_Shdr, 2> sections;
    std::array<char, 32> names;
    std::array<std::uint64_t, 2> code;
  } image{.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
                     .e_machine = trace::cuda_machine,
                     .e_shoff = offsetof(Image, sections),
                     .e_shentsize = sizeof(Elf64_Shdr),
                     .e_shnum = 2,
                     .e_shstrndx = 1},
          .sections = {{{.sh_type = SHT_PROGBITS, .sh_offset = offsetof(Image, code), .sh_size = 16},
                        {.sh_name = 31, .sh_type = SHT_STRTAB, .sh_offset = offsetof(Image, names), .sh_size = 32}}},
          .names = {".text._Z5scalePf"},
          .code = {instruction}};
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(&image);
  return {bytes, bytes + sizeof image};
}

class Tracer : public GpuProcess, probe::Patcher {
 protected:
  void start(std::uint64_t instruction) {
    start_gpu();
    probe::probes().modules.add(FakeDriver::module, cubin_of(instruction));
    probe::probes().patcher = this;
    session_.note_driver_calls_seen(true, true);
    data_ = allocate(4096);
    stream_ = new_stream();
  }

  // It counts as running from now until `released` is set.
  void launch_until(CUstream stream, const std::atomic<bool>& released) {
    launch(stream, data_, [this, &released, first = true]() mutable {
      running_ += std::exchange(first, false) ? 1 : 0;
      return released && running_-- != 0;
    });
  }

  bool patch(Handle /*context*/, Handle /*module*/) override {
    EXPECT_EQ(running_, 0);
    attempts_++;
    return is_patched_ = can_patch_;
  }
  void unpatch(Handle /*module*/) override {
    EXPECT_EQ(running_, 0);
    is_patched_ = false;
  }
  bool attach(const probe::StartingLaunch& /*launch*/, Address /*control*/) override { return is_patched_; }
  std::optional<Address> address_of(Handle /*module*/, const std::string& /*symbol*/) override { return Address{16}; }
  [[nodiscard]] bool is_called() const override { return true; }

  float* data_ = nullptr;
  CUstream stream_ = nullptr;
  std::atomic<int> running_{0};
  int attempts_ = 0;
  bool can_patch_ = true, is_patched_ = false;
};
INSTANTIATE_TEST_SUITE_P(Deep, Tracer, testing::Values(true));

TEST_P(Tracer, ThePatchesComeOffOnceTheFirstLaunchHasEnded) {
  start(exit_instruction);
  launch(stream_, data_, writes(data_, 1024));
  EXPECT_EQ(std::tuple(attempts_, is_patched_, journal().totals.traced_launches), std::tuple(1, false, 1));
  EXPECT_TRUE(synchronize());
}

TEST_P(Tracer, AKernelThatWaitsForTheHostKeepsThemUntilItHasEnded) {
  start(fence_instruction);
  std::atomic<bool> released{false};
  launch_until(stream_, released);
  launch_until(new_stream(), released);
  EXPECT_TRUE(is_patched_);
  released = true;
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(std::tuple(attempts_, is_patched_, journal().totals.traced_launches), std::tuple(1, false, 1));
}

TEST_P(Tracer, AKernelThatCannotBePatchedIsCountedAndNotTriedAgain) {
  start(exit_instruction);
  can_patch_ = false;
  for (int pass = 0; pass < 3; pass++) launch(stream_, data_, writes(data_, 1024));
  ASSERT_TRUE(synchronize());
  EXPECT_EQ(std::tuple(attempts_, unchecked(Omission::untraced_kernels)), std::tuple(1, 1));
}

TEST_P(Tracer, ALaunchInAnotherStreamCannotOvertakeASummaryThatHasNoDeadline) {
  start(exit_instruction);
  const auto after = [](std::chrono::milliseconds time) {
    return [end = std::chrono::steady_clock::now() + time] { return std::chrono::steady_clock::now() > end; };
  };
  std::atomic<bool> released{false};
  for (const int milliseconds : {0, 50, 0}) launch(stream_, data_, after(std::chrono::milliseconds(milliseconds)));
  copy(stream_, data_, pinned(16), 16, true, &released);
  fill_gpu(released);
  EXPECT_FALSE(session_.sole_stream.is_usable());
  EXPECT_TRUE(synchronize());
}

}  // namespace
}  // namespace cuaudit::test
