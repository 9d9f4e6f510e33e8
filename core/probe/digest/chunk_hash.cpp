// XXH3 of one chunk. This file is compiled once for each instruction set, since xxHash's own run-time dispatch is
// packaged only in its shared library.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/probe/digest/chunk_hash.h"
#include "core/probe/digest/digest.h"

namespace cuaudit::probe {

std::uint64_t CUAUDIT_CHUNK_HASH(const std::byte* chunk) {
  static constexpr Secret secret = make_secret();
  return XXH3_64bits_withSecret(chunk, chunk_size, &secret, sizeof secret);
}

}  // namespace cuaudit::probe
