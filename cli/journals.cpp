#include "cli/journals.h"

#include "cli/output_file.h"
#include "core/journal/handshake.h"
#include "core/journal/log_file.h"
#include "core/journal/reader.h"
#include "report/assemble.h"
#include "report/progress.h"
#include "report/resolve_sites.h"
#include "report/wording/phrases.h"

namespace cuaudit::cli {

Journals::Journals(const Paths& files, std::optional<Ending> ending) : ending_(ending) {
  report::ProgressLine progress("reading journals", files.size());
  for (const auto& file : files) {
    try {
      if (journal::is_unwritten(file)) {
        unwritten_++;
      } else {
        records_.push_back(journal::read_journal(file));
        files_.push_back(file);
      }
    } catch (const std::runtime_error& error) {
      unread_.push_back({std::string("a journal could not be read: ") + error.what()});
    }
    progress.advance();
  }
}

void Journals::mark_running_writers() {
  for (std::size_t i = 0; i < records_.size(); i++) {
    ProcessRecord& record = records_[i];
    if (record.exited || !journal::writer_is_alive(files_[i])) continue;
    record.open_calls.clear();
    record.still_running = true;
  }
}

void Journals::resolve(const Options& options) {
  using report::SiteSelection;
  const SiteSelection shown =
      report::is_itemised(options) || options.require_verified ? SiteSelection::itemised : SiteSelection::findings;
  report::resolve_sites(records_, options.log.empty() ? shown : SiteSelection::all);
}

bool Journals::write_log(const Options& options, int pid) const {
  return options.log.empty() || OutputFile{"log", options.log}.write(pid, [this](std::ostream& out) {
    journal::write_log_header(out, records_.size(), ending_);
    for (std::size_t i = 0; i < records_.size(); i++) journal::write_log_process(out, files_[i], records_[i]);
  });
}

report::Report Journals::into_report(const Options& options) && {
  report::Report report = report::assemble(std::move(records_), options, ending_);
  report.notices.insert(report.notices.end(), unread_.begin(), unread_.end());
  report.lacks_records |= !unread_.empty() || unwritten_ != 0;
  if (unwritten_ != 0) {
    report.notices.push_back(
        {report::counted(unwritten_, "process", "processes") + " had no room for a journal, and went unaudited"});
  }
  return report;
}

}  // namespace cuaudit::cli
