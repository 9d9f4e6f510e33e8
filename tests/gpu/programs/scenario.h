// Makes one executable of a file of scenarios: `program NAME [fixed]` runs one. tests/gpu/README.md has the rules.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

using Scenario = bool (*)(bool fixed);

inline std::map<std::string, Scenario>& scenarios() {
  static std::map<std::string, Scenario> by_name;
  return by_name;
}

// The body returns whether its result is right.
#define FAULTY(name)                                                                          \
  static bool name(bool);                                                                     \
  [[maybe_unused]] static const bool name##_listed = scenarios().emplace(#name, name).second; \
  static bool name([[maybe_unused]] bool fixed)
#define CORRECT FAULTY
#define TRANSPARENT FAULTY

// Skips the scenario on a machine that cannot stage it.
inline void require(bool condition) {
  if (!condition) std::exit(77);
}

constexpr int count = 4096;
constexpr size_t bytes = count * sizeof(float);

// The same values as a plane and as a volume. A row of 200 bytes gets padding in any pitched allocation.
constexpr size_t row_bytes = 200, rows = 64, planes = 4;
constexpr int plane_count = row_bytes / sizeof(float) * rows;

using Values = std::vector<float>;

// 1, 2, 3 and so on.
inline void number(float* values, int n = count) {
  for (int i = 0; i < n; i++) values[i] = static_cast<float>(i + 1);
}

inline Values sequence(int n = count) {
  Values values(n);
  number(values.data(), n);
  return values;
}

// Whether these are the sequence times a factor.
inline bool holds(const float* values, float factor = 1, int n = count) {
  for (int i = 0; i < n; i++) {
    if (values[i] != factor * static_cast<float>(i + 1)) return false;
  }
  return true;
}

int main(int argc, char** argv) {
  if (argc < 2 || scenarios().count(argv[1]) == 0) {
    for (const auto& entry : scenarios()) std::fprintf(stderr, "%s\n", entry.first.c_str());
    return 2;
  }
  std::puts(scenarios()[argv[1]](argc > 2) ? "right" : "wrong");
}
