// libFuzzer's entry: any bytes as the code that follows a call.
#include "report/binary/status/status_flow.h"
#include "tests/binary/flat_program.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cuaudit::report::FlatProgram program({data, size});
  cuaudit::report::follow_status(program, 0);
  return 0;
}
