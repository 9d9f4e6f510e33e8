// Which scratch registers a call touches. GCC keeps values in them across calls that it knows to leave them alone.
#pragma once

#include "report/binary/x86/program.h"

namespace cuaudit::report {

struct Footprint {
  RegSet reads;
  RegSet writes;
  bool spills = false;  // stores its first argument on the stack: with no call to make, only unoptimised code does
};

class Footprints {
 public:
  explicit Footprints(Program& program) : program_(program) {}

  // Code that cannot be seen writes every scratch register.
  Footprint of(const Callee& callee, int depth = 0);

 private:
  Program& program_;
  std::map<Offset, Footprint> known_;
};

}  // namespace cuaudit::report
