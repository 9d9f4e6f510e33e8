#include "core/record/labels.h"

#include <gtest/gtest.h>

#include <thread>

namespace cuaudit::record {
namespace {

const int library = 0;

TEST(Labels, TheUsersInnermostRangeComesBeforeALibrarys) {
  push_range(&library, "cub::Sum");
  EXPECT_EQ(current_label().text, "cub::Sum");
  push_range(nullptr, "step");
  push_range(nullptr, "forward");
  push_range(&library, "cub::Scan");
  EXPECT_EQ(current_label().text, "forward");
  std::thread([] { EXPECT_EQ(current_label().text, ""); }).join();
  pop_range(nullptr);
  EXPECT_EQ(current_label().text, "step");
  pop_range(nullptr);
  pop_range(nullptr);
  EXPECT_EQ(current_label().text, "cub::Scan");
  pop_range(&library);
  pop_range(&library);
}

TEST(Labels, AKokkosLabelIsTheKernelsName) {
  push_range(nullptr, "step");
  for (const std::string_view label : {"diffuse", ""}) {
    begin_kokkos_kernel(label);
    EXPECT_EQ(std::pair(current_label().text, current_label().is_range),
              std::pair(label.empty() ? "step" : label, label.empty()));
    end_kokkos_kernel();
  }
  pop_range(nullptr);
}

TEST(Labels, RangesPastTheLimitGiveNoneAndStillNest) {
  push_range(nullptr, "outer");
  for (int i = 0; i < 100; i++) push_range(nullptr, "inner");
  EXPECT_EQ(current_label().text, "");
  for (int i = 0; i < 100; i++) pop_range(nullptr);
  EXPECT_EQ(current_label().text, "outer");
  pop_range(nullptr);
}

}  // namespace
}  // namespace cuaudit::record
