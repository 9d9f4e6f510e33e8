// libFuzzer's entry: any bytes as the code that follows a call.
#include "binary/flat_program.h"
#include "report/binary/status_flow.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cuaudit::report::FlatProgram program({data, size});
  cuaudit::report::follow_status(program, 0);
  return 0;
}
