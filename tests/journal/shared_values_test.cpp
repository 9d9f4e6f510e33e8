#include "core/journal/shared_values.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "core/journal/codec.h"
#include "core/model/format.h"
#include "core/model/format_error.h"

namespace cuaudit::test {
namespace {

using journal::SharedValues;
using Lines = std::vector<std::string>;

constexpr std::size_t line_limit = 1 << 20;

std::string shared(const Lines& lines) {
  std::ostringstream out;
  journal::ValueSharer sharer(out);
  for (const std::string& line : lines) sharer.write(line);
  return out.str();
}

Lines expanded(const std::string& text) {
  Lines lines;
  SharedValues values;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) {
    if (const std::string* whole = values.take(line, line_limit)) lines.push_back(*whole);
  }
  return lines;
}

std::string launch_line(std::uint32_t kind) {
  const std::string_view name =
      intern(formatted(R"(k<{}>(\ "kernel":[{{"ref":1}} }}]"){})", kind % 50, std::string(60, 'x')));
  Launch launch{.kernel = name};
  for (std::uint16_t i = 0; i < 4; i++) launch.arguments.push_back({i, Passing::member, 8, kind + i, name});
  return journal::encode<Event>(Call{.api = Api::api_cudaLaunchKernel, .operation = launch});
}

std::string readings_line(std::uint32_t kind) {
  const Summary summary{.parts = std::vector<std::uint32_t>(32, kind)};
  return journal::encode<Event>(ScanResults{1, {{0, false, summary}, {1, true, summary}}});
}

TEST(SharedValues, EveryLineComesBackThoughIdsAreUsedAgain) {
  std::mt19937 random(1);
  Lines lines;
  for (int i = 0; i < 9000; i++) {
    const auto kind = static_cast<std::uint32_t>(random() % (i % 3 == 0 ? 10 : 20000));
    lines.push_back(i % 2 == 0 ? launch_line(kind) : readings_line(kind));
  }
  EXPECT_TRUE(expanded(shared(lines)) == lines);
}

TEST(SharedValues, WhatRecursIsStoredOnce) {
  const Lines lines(100, launch_line(1));
  EXPECT_LT(shared(lines).size() * 3, lines.size() * lines.front().size());
}

TEST(SharedValues, SpacesThatAToolAddedAreAccepted) {
  EXPECT_THAT(expanded("{\"type\": \"value\", \"id\": 3, \"value\": [1]}\n{\"a\": {\"ref\": 3}}\n"),
              testing::ElementsAre(testing::HasSubstr("[1]}")));
}

TEST(SharedValues, BadReferencesAreRefused) {
  std::string doubling = R"({"type":"value","id":0,"value":[1]})";
  for (int i = 0; i < 40; i++)
    doubling +=
        "\n"
        R"({"type":"value","id":0,"value":[{"ref":0},{"ref":0}]})";
  for (const std::string& text : Lines{R"({"a":{"ref":5}})", R"({"type":"value","id":99999,"value":1})",
                                       R"({"type":"value","id":1,"val)", doubling})
    EXPECT_THROW(expanded(text), FormatError) << text;
}

}  // namespace
}  // namespace cuaudit::test
