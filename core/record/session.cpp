#include "core/record/session.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "core/model/text.h"
#include "core/platform/startup.h"

namespace cuaudit::record {
namespace {

ProcessInfo describe_process() {
  utsname system{};
  uname(&system);
  ProcessInfo process{
      .host = static_cast<const char*>(system.nodename), .pid = getpid(), .program = program_invocation_name};
  for (const char* name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    const auto rank = parse_number(platform::startup().variable(name));
    if (rank && process.rank < 0) process.rank = static_cast<int>(*rank);
  }
  return process;
}

}  // namespace

Session::Session(Options chosen, const std::filesystem::path& folder, bool forked, const std::string& name)
    : options(std::move(chosen)),
      pid(getpid()),
      writer(folder, name),
      injection_counts(options.inject.size()),
      process_(describe_process()),
      conditions_{.deep = options.deep && !options.no_verify && !forked, .forked = forked} {
  writer.put(process_);
  if (!options.log.empty()) log_.emplace(writer.path());
  feed(conditions_);
}

void Session::add_pending(Verifications& more) {
  const std::lock_guard guard(pending_lock_);
  pending_.splice(pending_.end(), more);
  pending_count_ = pending_.size();
}

// `choose` says whether to take a copy, or nothing to stop looking. A copy counts as pending until its verdict is in
// the audit, so a thread that has waited for one cannot go on to change its memory while another thread still reads it.
template <class Choose>
void Session::finish_chosen(const Choose& choose) {
  if (!has_pending()) return;
  Verifications finished;
  const std::lock_guard guard(pending_lock_);
  for (auto next = pending_.begin(); next != pending_.end();) {
    const auto at = next++;
    const std::optional<bool> take = choose(*at);
    if (!take) break;
    if (!*take) continue;
    feed(at->finish());
    finished.splice(finished.end(), pending_, at);
  }
  pending_count_ = pending_.size();
}

void Session::collect(bool thorough) {
  finish_chosen([&](const probe::Verification& each) -> std::optional<bool> {
    const bool ready = each.ready();
    return ready || thorough ? std::optional(ready) : std::nullopt;
  });
}

void Session::abandon(Handle context) {
  finish_chosen(
      [&](const probe::Verification& each) { return std::optional(context == Handle{} || each.context() == context); });
}

void Session::note_gap(const std::string& sentence) {
  const std::lock_guard guard(lock_);
  if (std::find(process_.gaps.begin(), process_.gaps.end(), sentence) != process_.gaps.end()) return;
  process_.gaps.push_back(sentence);
  writer.put(process_);
}

void Session::note_driver_calls_seen(bool seen) {
  sees_driver_ = seen;
  Conditions conditions = conditions_;
  conditions.sees_driver = seen;
  feed(conditions);
}

void Session::note_cupti_unavailable(const std::string& why) {
  note_gap(
      why +
      ", so kernel arguments and the calls of the driver API, libraries and stripped static runtimes were not seen");
  note_driver_calls_seen(false);
}

void Session::note_platform(std::string gpu, std::string runtime) {
  const std::lock_guard guard(lock_);
  process_.gpu = std::move(gpu);
  process_.runtime = std::move(runtime);
  writer.put(process_);
}

}  // namespace cuaudit::record
