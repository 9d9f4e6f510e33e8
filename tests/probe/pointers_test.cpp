// Which pointers are found in the data of an upload.
#include "core/probe/driver/pointers.h"

#include <gmock/gmock.h>

#include "tests/support/fake_driver.h"

namespace cuaudit::probe {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class UploadedPointers : public testing::Test {
 protected:
  // An upload of `size` bytes of `filler`, with a device pointer at each of the offsets. Those may lie past its end.
  Copy search(Bytes size, const std::vector<Bytes>& offsets, std::uint8_t filler = 0,
              Bytes distance = searched_at_each_end) {
    std::vector<std::uint8_t> data(size + sizeof target_, filler);
    for (const Bytes offset : offsets) std::memcpy(&data.at(offset), &target_, sizeof target_);
    Copy copy{.to = {.address = target_, .pointer = {Memory::device}},
              .from = {.address = address_of(data.data()), .pointer = {Memory::pageable}},
              .shape = {size}};
    find_pointers(copy, distance);
    return copy;
  }

  static std::vector<Bytes> offsets_in(const Copy& copy) {
    std::vector<Bytes> offsets(copy.pointers.size());
    std::ranges::transform(copy.pointers, offsets.begin(), &Embedded::offset);
    return offsets;
  }

 private:
  test::FakeDriver driver_;
  Address target_ = address_of(driver_.allocate(64));
};

TEST_F(UploadedPointers, AreFoundOnlyWithinTheDistanceThatIsAskedFor) {
  const Copy copy = search(100'000, {1016, 1024, 98'968, 98'976}, 0, 1024);
  EXPECT_THAT(offsets_in(copy), ElementsAre(1016, 98'976));
  EXPECT_TRUE(copy.more_pointers);
}

TEST_F(UploadedPointers, AreFoundInEveryWordWhateverLiesAround) {
  constexpr Bytes size = 1000;
  for (const std::uint8_t filler : std::to_array<std::uint8_t>({0, 1, 0xFF})) {
    for (Bytes offset = 0; offset < size; offset += 8)
      ASSERT_THAT(offsets_in(search(size, {offset}, filler)), ElementsAre(offset));
  }
}

TEST_F(UploadedPointers, MustLieWhollyInTheData) {
  EXPECT_THAT(search(260, {256}).pointers, IsEmpty());
  EXPECT_THAT(search(255, {248}).pointers, IsEmpty());
}

TEST_F(UploadedPointers, AreSoughtAtBothEndsOfLargeData) {
  constexpr Bytes size = 1 << 20;
  const Copy copy = search(size + 4, {32760, 32768, size - 32776, size - 32768, size - 8});
  EXPECT_THAT(offsets_in(copy), ElementsAre(32760, size - 32768, size - 8));
  EXPECT_TRUE(copy.more_pointers);
  EXPECT_FALSE(search(65536, {32768}).more_pointers);
}

TEST_F(UploadedPointers, AreListedUpToALimit) {
  std::vector<Bytes> offsets;
  for (Bytes offset = 0; offset < 4096; offset += 8) offsets.push_back(offset);
  const Copy copy = search(4096, offsets);
  EXPECT_EQ(copy.pointers.size(), 128);
  EXPECT_TRUE(copy.more_pointers);
}

}  // namespace
}  // namespace cuaudit::probe
