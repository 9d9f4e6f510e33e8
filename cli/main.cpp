// The `cuaudit` command.
#include <csignal>
#include <new>

#include "cli/commands.h"
#include "cli/messages.h"
#include "core/journal/format.h"

namespace cuaudit::cli {
namespace {

int dispatch(std::span<const std::string> words) {
  // `cuaudit watch nvidia-smi` means the program of that name.
  if (words.size() == 2 && words[0] == "watch" && words[1].ends_with(journal::journal_extension)) {
    return watch_command(words[1]);
  }
  const auto invocation = parse_arguments(words);
  if (!invocation) return 0;
  // A write past `ulimit -f` then fails with an error. `run` blocks the signal, since its program would inherit this.
  if (invocation->verb != Verb::run) std::signal(SIGXFSZ, SIG_IGN);
  switch (invocation->verb) {
    case Verb::run:
      return run_command(*invocation);
    case Verb::report:
      return report_command(*invocation);
    case Verb::replay:
      return replay_command(*invocation);
    case Verb::scan:
      return scan_command(*invocation);
    case Verb::diff:
      return diff_command(*invocation);
    case Verb::explain:
      return explain_command(*invocation);
    case Verb::doctor:
      return doctor_command(*invocation);
  }
  return trouble_status;
}

}  // namespace
}  // namespace cuaudit::cli

int main(int argc, char** argv) {
  try {
    return cuaudit::cli::dispatch(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const std::bad_alloc&) {
    cuaudit::cli::complain("out of memory");
    return cuaudit::cli::trouble_status;
  } catch (const std::exception& error) {
    cuaudit::cli::complain(error.what());
    return cuaudit::cli::trouble_status;
  }
}
