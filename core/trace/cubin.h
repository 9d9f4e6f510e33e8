// Reads a cubin's functions and their machine code, which has 16-byte instructions from sm_70 to sm_121.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace cuaudit::trace {

struct CubinFunction {
  std::string_view symbol;
  std::span<const std::uint8_t> code;
};

// One for each section .text.NAME: the kernels, and with -G or -rdc the device functions. None for what is no cubin.
std::vector<CubinFunction> functions_of(std::span<const std::uint8_t> cubin);

// Below, `code` is the whole of one function's, and offsets are in bytes.

// Whether it has a __threadfence, a release, an acquire or a grid sync. An acquire at block scope leaves no sign.
// With -G, these are in functions of their own.
bool has_fence(std::span<const std::uint8_t> code);

// Whether a load or store of global or generic memory is volatile or is that of an atomic object. __ldca, __ldcg,
// __ldcv, __stwb, __stcg and __stwt compile to the same instructions. `architecture` is 90 for sm_90.
bool is_strong_access(std::span<const std::uint8_t> code, std::size_t offset, int architecture);

// Whether every thread that runs the instruction at `from` goes on to run the later one at `to`. False if in doubt.
// Calls are taken to return.
bool runs_straight(std::span<const std::uint8_t> code, std::size_t from, std::size_t to);

}  // namespace cuaudit::trace
