// libFuzzer's entry: any bytes as a cubin.
#include <algorithm>

#include "core/trace/cubin.h"
#include "report/binary/symbolize/cubin_lines.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cuaudit;
  const report::CubinLines lines({data, data + size});
  for (const auto& [symbol, code] : trace::functions_of({data, size})) {
    trace::has_fence(code);
    trace::callees_of({data, size}, symbol);
    for (std::size_t at = 0; at <= std::min<std::size_t>(code.size(), 1024); at += 16) {
      trace::is_strong_access(code, at, 75);
      trace::is_strong_access(code, at, 90);
      trace::runs_straight(code, at / 32 * 16, at);
      if (lines.frames_at(symbol, at).empty()) __builtin_trap();
    }
  }
  return 0;
}
