// The builds of programs/kernels.cu.
#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "core/platform/elf_file.h"
#include "core/trace/cubin.h"

namespace cuaudit {

inline std::vector<std::uint8_t> read_cubin(const std::string& flavour) {
  std::ifstream file(PROGRAMS "/kernels_" + flavour, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline auto cubins_except(std::string_view prefix) {
  std::vector<std::string> flavours;
  std::istringstream names(CUBINS);
  for (std::string name; std::getline(names, name, ',');) {
    if (!name.starts_with(prefix)) flavours.push_back(name);
  }
  return testing::ValuesIn(flavours);
}

class CubinTest : public testing::TestWithParam<std::string> {
 protected:
  [[nodiscard]] platform::ByteSpan code_of(std::string_view symbol) const {
    const auto found = std::ranges::find(functions, symbol, &trace::CubinFunction::symbol);
    if (found == functions.end()) throw std::out_of_range(std::string(symbol));
    return found->code;
  }

  const std::vector<std::uint8_t> cubin = read_cubin(GetParam());
  const std::vector<trace::CubinFunction> functions = trace::functions_of(cubin);
  const bool is_debug = GetParam().starts_with("debug");
};

}  // namespace cuaudit
