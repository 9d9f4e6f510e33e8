// What the probes say of host memory: heap blocks, readable ranges and call stacks.
#include "core/platform/host_memory.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdio>
#include <map>
#include <random>

#include "core/platform/heap.h"
#include "core/platform/stacks.h"

namespace cuaudit::platform {
namespace {

// The table never reads a block, so any address will do.
constexpr Address arena{0x500100000000};

TEST(Heap, KnowsABlockFromFirstByteToLastUntilItIsFreed) {
  for (const Bytes size :
       {1UL, 16UL, 33UL, 16383UL, 16384UL, 16385UL, (1UL << 20U) - 1, 1UL << 20U, (1UL << 34U) + 5}) {
    const Range block{arena + 1008, size};
    heap::note(as_pointer(block.begin), size);
    for (const Bytes offset : {0UL, size / 2, size - 1}) EXPECT_EQ(heap::block_at(block.begin + offset), block) << size;
    EXPECT_EQ(heap::block_at(block.end()), std::nullopt) << size;
    EXPECT_EQ(heap::block_at(arena + 1007), std::nullopt) << size;
    heap::forget(as_pointer(block.begin));
    EXPECT_EQ(heap::block_at(block.begin), std::nullopt) << size;
  }
}

TEST(Heap, KeepsBlocksWhileTheHeapGrowsAroundThem) {
  const Range small{arena + 4096, 4000};
  const Range large{arena + 8192, 1U << 20U};
  for (const Range block : {small, large}) heap::note(as_pointer(block.begin), block.size);
  for (Address at = large.end(); at < arena + (48U << 20U); at = at + 32) {
    heap::note(as_pointer(at), 24);
    heap::forget(as_pointer(at));
  }
  for (const Range block : {small, large}) {
    EXPECT_EQ(heap::block_at(block.begin + 3999), block);
    heap::forget(as_pointer(block.begin));
  }
}

TEST(Heap, AFailedAllocationIsNoBlock) {
  for (const Bytes size : {1000U, 1U << 20U}) {
    heap::note(nullptr, size);
    EXPECT_EQ(heap::block_at(Address{size - 1}), std::nullopt);
  }
}

// Keeps the table in step with an exact list of live blocks.
class ModelHeap {
 public:
  ModelHeap() = default;
  ModelHeap(const ModelHeap&) = delete;
  ModelHeap& operator=(const ModelHeap&) = delete;
  ~ModelHeap() {
    for (const auto& [begin, block] : live_) heap::forget(as_pointer(begin));
  }

  // Frees whatever is in the way.
  void allocate(Range block) {
    std::erase_if(live_, [&](const auto& entry) {
      if (entry.second.overlaps(block)) heap::forget(as_pointer(entry.first));
      return entry.second.overlaps(block);
    });
    live_[block.begin] = block;
    heap::note(as_pointer(block.begin), block.size);
  }

  [[nodiscard]] std::optional<Range> block_at(Address address) const {
    const auto above = live_.upper_bound(address);
    if (above == live_.begin() || !std::prev(above)->second.contains(address)) return std::nullopt;
    return std::prev(above)->second;
  }

 private:
  std::map<Address, Range> live_;
};

TEST(Heap, NeverGivesAWrongSize) {
  std::mt19937_64 random(1);
  // These strides bring addresses back to the same entries of the tables.
  const auto address = [&] {
    const Bytes other_window = random() % 4 == 0 ? 1UL << 43U : 0;
    const Bytes misalignment = random() % 8 == 0 ? 8 : 0;
    return arena + other_window + random() % 3 * (1UL << 30U) + random() % 1024 * 16 + misalignment;
  };
  ModelHeap model;
  int known = 0;
  for (int step = 0; step < 10000; step++) {
    model.allocate({address(), 1 + random() % (2UL << (random() % 24))});
    const Address asked = address() + random() % (1UL << (random() % 20));
    if (const auto block = heap::block_at(asked)) {
      ASSERT_EQ(block, model.block_at(asked)) << "at step " << step;
      known++;
    }
  }
  EXPECT_GT(known, 1000);
}

constexpr Bytes page = 4096;

class Pages {
 public:
  explicit Pages(Bytes count, int file = -1)
      : range{address_of(mmap(nullptr, count * page, PROT_READ, MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0)),
              count * page} {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { munmap(as_pointer(range.begin), range.size); }

  const Range range;
};

// Short ranges are tried page by page, and long ones are looked up in the list of mappings.
class Readable : public testing::TestWithParam<Bytes> {};
INSTANTIATE_TEST_SUITE_P(PageCounts, Readable, testing::Values(3, 64, 65, 300));

TEST_P(Readable, NotAcrossAForbiddenPage) {
  const Pages pages(GetParam());
  EXPECT_TRUE(is_readable(pages.range));
  const Address hole = pages.range.begin + GetParam() / 2 * page;
  ASSERT_EQ(mprotect(as_pointer(hole), page, PROT_NONE), 0);
  EXPECT_FALSE(is_readable(pages.range));
  EXPECT_TRUE(is_readable({pages.range.begin, hole - pages.range.begin}));
  EXPECT_FALSE(is_readable({pages.range.begin, hole - pages.range.begin + 1}));
  EXPECT_TRUE(is_readable({hole + page, pages.range.end() - (hole + page)}));
}

TEST_P(Readable, NotPastTheEndOfAMappedFile) {
  std::FILE* file = std::tmpfile();
  ASSERT_NE(file, nullptr);
  const Bytes file_size = (GetParam() - 1) * page;
  ASSERT_EQ(ftruncate(fileno(file), static_cast<off_t>(file_size)), 0);
  const Pages pages(GetParam(), fileno(file));
  std::fclose(file);
  EXPECT_TRUE(is_readable({pages.range.begin, file_size}));
  EXPECT_FALSE(is_readable(pages.range));
}

TEST(ReadableRange, NeitherNullNorOfAbsurdSize) {
  const int local = 0;
  EXPECT_TRUE(is_readable({Address{}, 0}));
  EXPECT_FALSE(is_readable({Address{}, 1}));
  EXPECT_TRUE(is_readable({address_of(&local), sizeof local}));
  EXPECT_FALSE(is_readable({address_of(&local), UINT64_MAX}));
}

TEST(HostPlace, TellsStackFromGlobals) {
  static int global = 0;
  const int local = 0;
  EXPECT_EQ(describe_host_pointer(address_of(&local)).memory, Memory::stack);
  EXPECT_EQ(describe_host_pointer(address_of(&global)).memory, Memory::global);
  EXPECT_EQ(describe_host_pointer(Pages(1).range.begin).memory, Memory::unknown);
}

// Numbers stacks as the recorder does, unwinding only those that the cache does not know.
struct Numbering {
  [[gnu::noinline]] void call(std::uint32_t api) {
    const ReturnSlot anchor = CUAUDIT_RETURN_SLOT();
    SiteId site = cache.find(anchor, api);
    if (site == SiteId::none) {
      site = SiteId{++unwound};
      cache.add(anchor, api, unwind(anchor), site);
    }
    sites.push_back(raw(site));
  }

  [[gnu::noinline]] void wrapper(std::uint32_t api) {
    call(api);
    asm volatile("");  // not a tail call
  }

  StackCache cache;
  std::uint32_t unwound = 0;
  std::vector<std::uint32_t> sites;
};

TEST(StackCache, TellsApartTheCallersOfOneWrapperAndItsApis) {
  Numbering numbering;
  for (const std::uint32_t api : {7U, 7U, 8U, 7U}) {
    numbering.wrapper(api);
    numbering.wrapper(api);
  }
  EXPECT_EQ(numbering.sites, (std::vector<std::uint32_t>{1, 2, 1, 2, 3, 4, 1, 2}));
}

TEST(StackCache, KeepsItsStacksAsItGrows) {
  std::array<Address, 2> frames{Address{0x1234}};
  const ReturnSlot anchor = frames.data();
  StackCache cache;
  const auto site_of = [&](std::uint32_t number) {
    frames[1] = Address{number % 8};
    return SiteId{number + 1};
  };
  for (std::uint32_t number = 0; number < 2000; number++) {
    const SiteId site = site_of(number);
    cache.add(anchor, number / 8, {{anchor, anchor + 1}, {frames[0], frames[1]}}, site);
  }
  int forgotten = 0;
  for (std::uint32_t number = 0; number < 2000; number++) {
    const SiteId site = site_of(number);
    const SiteId found = cache.find(anchor, number / 8);
    ASSERT_TRUE(found == site || found == SiteId::none) << number;
    forgotten += found == SiteId::none ? 1 : 0;
  }
  EXPECT_LT(forgotten, 100);
}

TEST(StackCache, StaysBounded) {
  const Address return_address{0x1234};
  const ReturnSlot slot = &return_address;
  StackCache cache;
  constexpr std::uint32_t count = 20000;
  for (std::uint32_t api = 1; api <= count; api++) cache.add(slot, api, {{slot}, {return_address}}, SiteId{api});
  EXPECT_EQ(cache.find(slot, 1), SiteId::none);
  EXPECT_EQ(cache.find(slot, count), SiteId{count});
}

}  // namespace
}  // namespace cuaudit::platform
