#include "core/record/session.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include <cstdlib>
#include <fstream>
#include "core/model/text.h"
#include "core/platform/startup.h"
#include "core/probe/verify/digest_task.h"

namespace cuaudit::record {
namespace {

ProcessInfo describe_process(const Options& options) {
  utsname system{};
  uname(&system);
  ProcessInfo process{
      .host = static_cast<const char*>(system.nodename), .pid = getpid(), .program = program_invocation_name};
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) process.command.push_back(word);
  if (!options.command_lines) process.hide_arguments();
  for (const Injection& injection : options.inject)
    process.selectors.push_back({"--inject " + format_injections({injection})});
  if (!options.kernel.empty()) process.selectors.push_back({"--kernel " + options.kernel});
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
      process_(describe_process(options)),
      injection_counts(options.inject.size()) {
  writer.put(process_);
  if (!options.log.empty()) log_.emplace(writer.path());
  const bool deep = options.deep && !options.no_verify && !forked;
  feed(Conditions{.deep = deep,
                  .forked = forked,
                  .comparable = deep && log_,
                  .summarises_all = deep && (log_ || !options.kernel.empty()),
                  .assumed_type = options.type});
  if (options.deep && !deep)
    feed(Unchecked{Omission::unseen_calls, forked
                                               ? "--deep cannot work in a child that was forked after CUDA had started"
                                               : "--no-verify turns --deep off"});
}

bool Session::has_sole_stream(const state::StreamHazards& hazards) const {
  return options.deep && threads_ == 1 && sole_stream.is_usable() && !tracer.work_may_wait() && !hazards.work_beside &&
         !hazards.may_be_gated && !hazards.may_wait_for_host && !hazards.other_context_busy;
}

bool Session::nothing_can_overtake(const Call& call, const state::StreamHazards& hazards) const {
  if (threads_ > 1) return false;
  if (hazards.launches_block) return true;
  const auto* copy = std::get_if<Copy>(&call.operation);
  if (copy == nullptr || call.is_async() || hazards.work_beside) return false;
  // A small upload can return while the work ahead of it still runs.
  if (direction_of(*copy) == Direction::upload)
    return !hazards.stream_busy || copy->shape.bytes() > probe::small_read_back;
  return direction_of(*copy) == Direction::download;
}

void Session::add_notice(const std::string& sentence) {
  const std::lock_guard guard(lock_);
  if (std::ranges::count(process_.notices, sentence) != 0) return;
  process_.notices.push_back(sentence);
  writer.put(process_);
}

void Session::note_match(std::size_t selector) {
  const std::lock_guard guard(lock_);
  if (!std::exchange(process_.selectors.at(selector).matched, true)) writer.put(process_);
}

void Session::note_driver_calls_seen(bool seen, bool traces) {
  Conditions now = conditions();
  now.sees_driver = seen;
  now.traces = traces;
  feed(now);
}

// The driver reads the variable as it starts, and a program may set it just before.
void Session::note_launch_blocking() {
  const char* value = std::getenv("CUDA_LAUNCH_BLOCKING");
  if (value == nullptr || std::string_view(value) != "1") return;
  Conditions now = conditions();
  now.launch_blocking = true;
  feed(now);
}

void Session::note_cupti_unavailable(const std::string& why) {
  note_unseen(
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
