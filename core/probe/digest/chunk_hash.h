// XXH3 of one chunk, for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cuaudit::probe {

std::uint64_t hash_chunk_sse2(const std::byte* chunk);
std::uint64_t hash_chunk_avx2(const std::byte* chunk);
std::uint64_t hash_chunk_avx512f(const std::byte* chunk);

}  // namespace cuaudit::probe
