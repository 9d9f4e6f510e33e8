// Fields are stored under their names in the code, so renaming one would change the formats. Each line of
// stored_names.txt has the stored fields of one struct.
#include "core/journal/stored_names.h"

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

#include "core/journal/version_1_log.h"
#include "core/model/fields.h"

namespace cuaudit::test {
namespace {

using Names = std::set<std::string>;

template <class T>
void collect_names(std::set<Names>& structs) {
  if constexpr (is_a<T, std::optional> || is_a<T, std::vector>) {
    collect_names<typename T::value_type>(structs);
  } else if constexpr (is_a<T, std::variant>) {
    [&]<class... Kinds>(const std::variant<Kinds...>& /*any*/) { (collect_names<Kinds>(structs), ...); }(T{});
  } else if constexpr (std::is_aggregate_v<T>) {
    Names names;
    const T blank{};
    for_each_field(blank, [&]<class Field>(auto name, const Field& /*field*/) {
      EXPECT_TRUE(names.emplace(journal::stored_name(name.value)).second) << name.value;
      collect_names<Field>(structs);
    });
    structs.insert(names);
  }
}

TEST(StoredNames, NoFieldHasLostItsName) {
  std::set<Names> structs;
  collect_names<std::variant<Event, journal::LogFraming, Finding, Stack, journal::SnapshotFields>>(structs);
  std::ifstream file(CORPUS "/../stored_names.txt");
  int lines = 0;
  for (std::string line; std::getline(file, line); lines++) {
    std::istringstream words(line);
    const Names stored(std::istream_iterator<std::string>(words), {});
    EXPECT_TRUE(std::ranges::any_of(structs, [&](const Names& now) { return std::ranges::includes(now, stored); }))
        << line;
  }
  EXPECT_GT(lines, 100);
}

}  // namespace
}  // namespace cuaudit::test
