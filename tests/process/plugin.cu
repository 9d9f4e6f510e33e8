// A plugin as nvcc builds one: it registers its kernel when loaded and unregisters it when closed.
#include "modes.h"

__global__ void nothing() {}

extern "C" int run() {
  ignore_a_failure();
  nothing<<<1, 1>>>();
  return 0;
}
