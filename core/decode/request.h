// A call as its decoder fills it in.
#pragma once

#include "core/model/event.h"

namespace cuaudit::decode {

// What comes before the arguments in <<<>>>.
struct Configuration {
  Dim3 grid, block;
  Bytes shared = 0;
  void* stream = nullptr;
};

// What a driver launch is given. `function` is a CUfunction or a CUkernel.
struct KernelCall {
  void* function = nullptr;
  void** parameters = nullptr;
  void** extra = nullptr;
  const char* symbol = nullptr;  // mangled; asked of the driver if null
};

struct Request {
  Call call;
  KernelCall kernel;
  Handle source_graph{};                        // from which an executable graph is made
  const void* const* captured_graph = nullptr;  // where the end of a capture puts its graph
  bool sources_read_early = false;              // a batch may read its sources out of stream order

  // Known to the decoder.
  bool succeeded = false;       // for a decoder that runs on exit: the call has written its results
  bool per_thread = false;      // stream 0 is the thread's own
  bool old_batch_abi = false;   // CUDA 12.8 and 12.9 have one more parameter before the stream
  Configuration configuration;  // the thread's latest

  void set_stream(const void* stream) {
    call.stream = stream != nullptr ? handle_of(stream) : per_thread ? per_thread_stream : legacy_stream;
  }

  template <class Value>
  [[nodiscard]] Value result(const Value* place) const {
    return succeeded && place != nullptr ? *place : Value{};
  }
};

}  // namespace cuaudit::decode
