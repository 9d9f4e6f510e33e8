// What excuses a copy whose ends differ, and what does not.
#include <gtest/gtest.h>

#include "tests/rules/program.h"

namespace cuaudit::test {
namespace {

class LostCopies : public testing::Test, protected Program {
 protected:
  static constexpr Bytes slice_size = buffer_size / 5;

  static Endpoint slice(Endpoint whole, Bytes index) {
    whole.address = whole.address + index * slice_size;
    return whole;
  }
  CopyId copy(const Endpoint& to, const Endpoint& from) {
    call(Api::api_cudaMemcpyAsync, Copy{.to = to, .from = from, .shape = {slice_size}, .copy_id = CopyId{++copies_}});
    return CopyId{copies_};
  }
  CopyId upload_in_new_stream(Bytes index) {
    create_stream();
    return copy(slice(data_, index), slice(host_, index));
  }
  void was_cut(CopyId id) {
    feed(Completion{.copy_id = id, .source = Digest{1}, .before = Digest{2}, .after = Digest{3}});
  }
  void was_dropped(CopyId id) {
    feed(Completion{.copy_id = id, .source = Digest{1}, .before = Digest{2}, .after = Digest{2}});
  }
  [[nodiscard]] std::uint64_t raced() const {
    std::uint64_t count = 0;
    for (const CopyStats& stats : record().copies) count += stats.copies.at(raw(Verdict::raced));
    return count;
  }

  const Endpoint data_ = allocate();
  const Endpoint host_ = allocate(Memory::pinned);
  std::uint64_t copies_ = 0;
};

TEST_F(LostCopies, AKernelOnAnEarlierSliceIsNoExcuse) {
  upload_in_new_stream(0);
  launch(slice(data_, 0));
  was_cut(upload_in_new_stream(1));
  EXPECT_EQ(alarms(), "warning[corrupt-copy]");
}

TEST_F(LostCopies, NorIsALaterKernelOnALaterSlice) {
  const CopyId first = upload_in_new_stream(0);
  create_stream();
  launch(slice(data_, 1));
  was_cut(first);
  EXPECT_EQ(alarms(), "warning[corrupt-copy]");
}

TEST_F(LostCopies, AKernelThatIsGivenTheWholeBufferMayHaveChangedIt) {
  create_stream();
  launch(data_);
  was_cut(upload_in_new_stream(1));
  EXPECT_EQ(alarms(), "");
  EXPECT_EQ(raced(), 1);
}

TEST_F(LostCopies, ButItDoesNotExcuseACopyThatDidNothing) {
  create_stream();
  launch(data_);
  was_dropped(upload_in_new_stream(1));
  EXPECT_EQ(alarms(), "error[noop-copy]");
}

TEST_F(LostCopies, NorDoesAnExport) {
  call(Api::api_cudaIpcGetMemHandle, Export{data_.address});
  was_dropped(upload_in_new_stream(0));
  EXPECT_EQ(alarms(), "error[noop-copy]");
}

TEST_F(LostCopies, AWaitEndsTheExcuseOfAPolledLine) {
  launch(data_);
  wait_for_device();
  create_stream();
  was_dropped(copy(host_, data_));
  repeat_site();
  was_dropped(copy(host_, data_));
  const auto wait_elsewhere = [this] {
    wait_for_stream();
    repeat_site();
    repeat_site();
  };
  wait_elsewhere();
  EXPECT_EQ(raced(), 2);
  was_dropped(copy(host_, data_));
  wait_elsewhere();
  EXPECT_EQ(raced(), 2);
  EXPECT_EQ(alarms(), "error[noop-copy]");
}

}  // namespace
}  // namespace cuaudit::test
