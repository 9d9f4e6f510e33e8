// Runs the audited program as if the command were not in between.
#pragma once

#include <span>
#include <string>
#include <system_error>
#include "core/model/process_record.h"

namespace cuaudit::cli {

struct ProgramRun {
  int pid = 0;
  Ending ending;
};

// The program was not found or may not be executed.
class StartError : public std::system_error {
  using std::system_error::system_error;
};

// Passes signals on while the program runs. They stay blocked afterwards, so that the report is finished.
ProgramRun run_program(std::span<const std::string> words);

[[noreturn]] void die_by(int signal);

}  // namespace cuaudit::cli
