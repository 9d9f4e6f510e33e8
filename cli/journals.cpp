#include "cli/journals.h"

#include "cli/output_file.h"
#include "core/journal/handshake.h"
#include "core/journal/log_file.h"
#include "core/journal/reader.h"
#include "core/model/function_name.h"
#include "report/assemble.h"
#include "report/binary/symbolize/code_owner.h"
#include "report/progress.h"
#include "report/resolve_sites.h"

namespace cuaudit::cli {

Journals::Journals(const Paths& files, std::optional<Ending> ending) : ending_(ending) {
  report::ProgressLine progress("reading journals", files.size());
  for (const auto& file : files) {
    found_.insert(file.stem());
    try {
      if (journal::is_unwritten(file)) {
        lost_.push_back({Omission::lost_process, "there was no room for a journal"});
      } else {
        records_.push_back(journal::read_journal(file));
        files_.push_back(file);
      }
    } catch (const std::runtime_error& error) {
      lost_.push_back({Omission::lost_process, std::string("a journal could not be read: ") + error.what()});
      all_read_ = false;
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

void Journals::check_against(const Roster& roster) {
  for (const std::filesystem::path journal : roster.processes()) {
    if (!found_.contains(journal.stem()))
      lost_.push_back({Omission::lost_process, "a journal was deleted, or could not be made"});
  }
  for (std::size_t i = 0; i < records_.size(); i++) roster.attach_binaries(files_[i], records_[i]);
}

void Journals::resolve(const Options& options) {
  using report::SiteSelection;
  const SiteSelection shown =
      report::is_itemised(options) || options.require_verified ? SiteSelection::itemised : SiteSelection::findings;
  report::resolve_sites(records_, options.log.empty() ? shown : SiteSelection::all);
}

// Their names would be most of the log of a Kokkos program.
static void drop_layer_frames(Site& site) {
  const auto own = std::ranges::find_if_not(site.callers, report::is_layer);
  if (!report::is_layer(site.location) || own == site.callers.end()) return;
  site.callers.erase(site.callers.begin(), own);
  site.location.function = qualified_name(site.location.function);
}

bool Journals::write_log(const Options& options, int pid) const {
  return options.log.empty() || OutputFile{"log", options.log}.write(pid, [&](std::ostream& out) {
    journal::write_log_header(out, records_.size(), ending_, lost_);
    for (std::size_t i = 0; i < records_.size(); i++) {
      ProcessRecord record = records_[i];
      if (options.deep) {
        for (auto& [id, site] : record.sites) drop_layer_frames(site);
      }
      journal::write_log_process(out, files_[i], record);
    }
  });
}

report::Report Journals::into_report(const Options& options) && {
  report::Report report = report::assemble(std::move(records_), options, ending_);
  for (const Unchecked& each : lost_) report.add(each);
  return report;
}

}  // namespace cuaudit::cli
