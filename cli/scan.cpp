// `cuaudit scan`: reports on binaries without running them.
#include <unistd.h>

#include "cli/commands.h"
#include "cli/publish.h"
#include "report/scanned.h"

namespace cuaudit::cli {

int scan_command(const Invocation& invocation) {
  const report::Accepted accepted = prepare_without_log(invocation);
  return publish(report::scan_report(invocation.operands, invocation.options), invocation.options, accepted, getpid());
}

}  // namespace cuaudit::cli
