// Keeps a child in the audit when it is started with an environment that lacks cuaudit's variables.
#pragma once

#include <string>
#include <vector>

#include "core/model/function_ref.h"

namespace cuaudit::process {

class ChildEnvironment {
 public:
  // `inherited` is this process's environment at its start. Outside a run of the command, nothing is ever added.
  explicit ChildEnvironment(const std::vector<std::string>& inherited);

  // Calls `start` with `given` and whatever it lacks. It allocates only on the stack, as the child of a vfork must.
  int with_variables(char* const* given, FunctionRef<int(char* const*)> start) const;

  // The shell command, behind commands that export whatever `given` lacks.
  [[nodiscard]] std::string with_exports(char* const* given, const char* command) const;

 private:
  std::string library_;                 // its entry in LD_PRELOAD
  std::vector<std::string> variables_;  // CUAUDIT_NAME=value
};

}  // namespace cuaudit::process
