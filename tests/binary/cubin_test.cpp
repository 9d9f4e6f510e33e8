#include "core/trace/cubin.h"

#include "tests/binary/cubins.h"

namespace cuaudit::trace {
namespace {

using platform::ByteSpan;

// The offsets of LD, LDG, ST and STG.
std::vector<std::size_t> accesses_in(ByteSpan code) {
  std::vector<std::size_t> offsets;
  for (std::size_t at = 0; const auto start = platform::read_at<std::uint16_t>(code, at); at += 16) {
    const unsigned opcode = *start & 0x1ffU;
    if (opcode == 0x180 || opcode == 0x181 || opcode == 0x185 || opcode == 0x186) offsets.push_back(at);
  }
  return offsets;
}

class MachineCode : public CubinTest {
 protected:
  [[nodiscard]] int strong_accesses(std::string_view symbol) const {
    const int architecture = std::stoi(GetParam().substr(GetParam().find('_') + 1));
    const ByteSpan code = code_of(symbol);
    int count = 0;
    for (std::size_t at = 0; at <= code.size(); at++) count += is_strong_access(code, at, architecture) ? 1 : 0;
    return count;
  }

  [[nodiscard]] bool store_follows_load(std::string_view symbol, std::size_t store = 1) const {
    const auto accesses = accesses_in(code_of(symbol));
    return runs_straight(code_of(symbol), accesses.at(0), accesses.at(store));
  }
};

TEST_P(MachineCode, HasFencesOnlyWhereTheSourceDoes) {
  for (const char* symbol : {"plain", "volatile_copy", "relaxed_copy", "barrier_and_atomic"})
    EXPECT_FALSE(has_fence(code_of(symbol))) << symbol;
  EXPECT_TRUE(has_fence(code_of("grid_sync")));
  if (is_debug) {
    EXPECT_TRUE(has_fence(code_of("__threadfence")));
    return;
  }
  for (const char* symbol : {"device_fence", "block_fence", "system_fence", "release", "acquire"})
    EXPECT_TRUE(has_fence(code_of(symbol))) << symbol;
}

TEST_P(MachineCode, KnowsWhichFunctionsAKernelCalls) {
  EXPECT_EQ(callees_of(cubin, "device_fence").contains("__threadfence"), is_debug);
  EXPECT_FALSE(callees_of(cubin, "barrier_and_atomic").contains("__threadfence"));
}

TEST_P(MachineCode, TellsStrongAccessesFromPlainOnes) {
  for (const char* symbol : {"plain", "read_only", "through_ldg", "streaming", "barrier_and_atomic"})
    EXPECT_EQ(strong_accesses(symbol), 0) << symbol;
  EXPECT_EQ(strong_accesses("volatile_copy"), 2);
  if (is_debug) return;  // the accesses of atomic objects are in other functions
  EXPECT_EQ(strong_accesses("relaxed_copy"), 2);
  EXPECT_EQ(strong_accesses("block_copy"), 2);
}

TEST_P(MachineCode, RunsStraightUnlessAStoreCanBeSkipped) {
  for (const char* symbol : {"plain", "divides", "divides_doubles", "divides_longs", "in_bounds"})
    EXPECT_TRUE(store_follows_load(symbol)) << symbol;
  EXPECT_FALSE(store_follows_load("stores_if_zero"));
  EXPECT_FALSE(store_follows_load("skips_far"));
  if (is_debug) return;  // the loop is not unrolled
  EXPECT_TRUE(store_follows_load("skips_far", 2));
}

INSTANTIATE_TEST_SUITE_P(Flavours, MachineCode, cubins_except("bare"), [](const auto& test) { return test.param; });

using Words = std::array<std::uint64_t, 2>;

bool first_leads_to_last(const std::vector<Words>& code) {
  const std::size_t size = code.size() * sizeof(Words);
  return runs_straight({reinterpret_cast<const std::uint8_t*>(code.data()), size}, 0, size - sizeof(Words));
}

TEST(GuardedStore, FollowsALoadUnderTheSameUnchangedPredicate) {
  constexpr Words load{0x0000000402007981, 0x0c1e1900}, load_if_p0{0x0000000402000981, 0x0c1e1900};
  constexpr Words store{0x0000000502007986, 0x0c101904}, store_if_p0{0x0000000502000986, 0x0c101904};
  constexpr Words store_unless_p0{0x0000000502008986, 0x0c101904};
  constexpr Words set_p0{0x000000ff0000720c, 0x03f05270}, set_p1{0x000000ff0000720c, 0x03f25270};
  constexpr Words add{0x3f80000000057421, 0};
  EXPECT_TRUE(first_leads_to_last({load_if_p0, add, set_p1, store_if_p0}));
  EXPECT_TRUE(first_leads_to_last({load_if_p0, set_p0, store}));
  EXPECT_FALSE(first_leads_to_last({load_if_p0, set_p0, store_if_p0}));
  EXPECT_FALSE(first_leads_to_last({load_if_p0, store_unless_p0}));
  EXPECT_FALSE(first_leads_to_last({load, store_if_p0}));
  EXPECT_FALSE(first_leads_to_last({load}));
}

TEST(CubinFunctions, AreNoneInOtherBytes) {
  auto cubin = read_cubin("bare_75");
  ASSERT_FALSE(functions_of(cubin).empty());
  EXPECT_TRUE(functions_of({}).empty());
  EXPECT_TRUE(functions_of(ByteSpan(cubin).first(cubin.size() / 2)).empty());
  cubin[offsetof(Elf64_Ehdr, e_machine)] = EM_X86_64;
  EXPECT_TRUE(functions_of(cubin).empty());
}

}  // namespace
}  // namespace cuaudit::trace
