// `cuaudit scan`: reports on binaries without running them.
#include <unistd.h>

#include "cli/commands.h"
#include "cli/publish.h"
#include "report/scanned.h"

namespace cuaudit::cli {

int scan_command(const Invocation& invocation) {
  const report::Known known = prepare(invocation.options);
  return publish(report::scan_report(invocation.operands, invocation.options), invocation.options, known, getpid());
}

}  // namespace cuaudit::cli
