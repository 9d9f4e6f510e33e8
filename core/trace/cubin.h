// Reads a cubin's functions and their machine code, which has 16-byte instructions from sm_70 to sm_121.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string_view>
#include <vector>

namespace cuaudit::trace {

// EM_CUDA, which an old glibc's elf.h lacks.
inline constexpr std::uint16_t cuda_machine = 190;

struct CubinFunction {
  std::string_view symbol;
  std::span<const std::uint8_t> code;
};

// One for each section .text.NAME: the kernels, and with -G or -rdc the device functions. None for what is no cubin.
std::vector<CubinFunction> functions_of(std::span<const std::uint8_t> cubin);

// The functions that one calls by name, directly or through others.
std::set<std::string_view> callees_of(std::span<const std::uint8_t> cubin, std::string_view symbol);

// Below, `code` is the whole of one function's, and offsets are in bytes.

// Whether it has a __threadfence, a release, an acquire or a grid sync. An acquire at block scope leaves no sign.
// With -G, these are in functions of their own.
bool has_fence(std::span<const std::uint8_t> code);

// Whether a load or store of global or generic memory is volatile or is that of an atomic object. __ldca, __ldcg,
// __ldcv, __stwb, __stcg and __stwt compile to the same instructions. `architecture` is 90 for sm_90.
bool is_strong_access(std::span<const std::uint8_t> code, std::size_t offset, int architecture);

bool is_exchange(std::span<const std::uint8_t> code, std::size_t offset);

// Whether it calls a function that has a section of its own, and whether it is such a function.
bool calls_out(std::span<const std::uint8_t> code);
bool is_device_function(std::span<const std::uint8_t> code);

// Whether it has any instruction with which a kernel could wait for another, or for the host: a fence, a volatile load,
// an atomic that returns a value, or a call.
bool may_wait(std::span<const std::uint8_t> code, int architecture);

// Whether every thread that runs the instruction at `from` goes on to run the later one at `to`. False if in doubt.
// Calls are taken to return.
bool runs_straight(std::span<const std::uint8_t> code, std::size_t from, std::size_t to);

}  // namespace cuaudit::trace
