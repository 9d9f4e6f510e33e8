// `cuaudit report`: one report from the journals that runs have kept.
#include <set>

#include "cli/commands.h"
#include "cli/journals.h"
#include "cli/messages.h"
#include "cli/publish.h"
#include "core/journal/reader.h"

namespace cuaudit::cli {
namespace {

namespace fs = std::filesystem;

// Each run keeps its journals in a folder of its own under --out.
void collect(std::set<fs::path>& files, const fs::path& operand) {
  if (!fs::is_directory(operand)) {
    files.insert(operand);
    return;
  }
  Paths folders{operand};
  for (const auto& entry : fs::directory_iterator(operand)) {
    if (entry.is_directory()) folders.push_back(entry.path());
  }
  for (const fs::path& folder : folders) {
    for (const fs::path& file : journal::journals_in(folder)) files.insert(file);
  }
}

}  // namespace

int report_command(const Invocation& invocation) {
  Options options = invocation.options;
  options.log.clear();
  const report::Accepted accepted = prepare_without_log(invocation);
  std::set<fs::path> files;
  for (const std::string& operand : invocation.operands) {
    std::error_code error;
    const fs::path path = fs::canonical(operand, error);
    if (error) throw std::system_error(error, operand);
    collect(files, path);
  }
  Journals journals(Paths(files.begin(), files.end()));
  journals.resolve(options);
  const bool whole = journals.all_read();
  const int status = publish_run(std::move(journals).into_report(options), options, accepted);
  return whole ? status : trouble_status;
}

}  // namespace cuaudit::cli
