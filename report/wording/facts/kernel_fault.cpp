// The wording of a kernel that faulted or hung: which launch it was, and what to do next.
#include <algorithm>

#include "core/model/format.h"
#include "core/model/text.h"
#include "report/wording/facts/terms.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

using facts::KernelFault;
using facts::Suspect;

std::string kernel_or_graph(const Subject& subject, const Suspect& suspect) {
  return suspect.graph ? "a kernel of this graph" : kernel_phrase(suspect.kernel, subject.label(suspect.site));
}

// "launch 3 of kernel `k`", "launches 3 to 9 of kernel `k`".
std::string suspect_phrase(const Subject& subject, const Suspect& suspect) {
  if (suspect.graph) return "a kernel of a graph";
  if (suspect.number == 0 || suspect.kernel.empty()) return kernel_phrase(suspect.kernel, subject.label(suspect.site));
  if (suspect.last_number <= suspect.number)
    return formatted("launch {} of {}", suspect.number, kernel_phrase(suspect.kernel, subject.label(suspect.site)));
  return formatted("launches {} to {} of {}", suspect.number, suspect.last_number,
                   kernel_phrase(suspect.kernel, subject.label(suspect.site)));
}

std::string culprit_phrase(const Subject& subject, const KernelFault& fault) {
  if (fault.suspects.empty()) return "earlier work";
  const Suspect& first = fault.suspects.front();
  if (fault.certain()) return first.graph ? kernel_or_graph(subject, first) : suspect_phrase(subject, first);
  if (fault.suspect_count == 1) return suspect_phrase(subject, first) + ", or work that was not seen,";
  return formatted("one of these {} launches{}", fault.suspect_count,
                   fault.unseen_work ? ", or work that was not seen," : "");
}

// What the arguments suggest. A word inside a struct may be padding or unused, so it is only a possibility.
void add_argument_hints(Wording& wording, const facts::LaunchCall& launch) {
  constexpr Bytes largest_int_offset = Bytes{1} << 31U;
  bool large_buffer = false;
  std::optional<std::uint16_t> hinted;
  for (const auto& [argument, buffer] : launch.arguments.value_or(std::vector<facts::PassedArgument>{})) {
    if (argument.typed_pointer() && argument.value == 0)
      wording.details.push_back({argument_phrase(argument) + " is null"});
    const bool freed = buffer && buffer->freed;
    if (argument.passing == Passing::member && (freed || is_pageable(argument.memory)) && hinted != argument.index) {
      hinted = argument.index;
      wording.details.push_back({formatted("argument {} holds a word that looks like a {} pointer; it may be unused",
                                           argument.index + 1, freed ? "freed" : "host")});
    }
    // A pointer that is not at the start of its block is usually a slice of a pool, whose own size is unknown.
    if (buffer && argument.typed_pointer() && buffer->offset == 0 && buffer->size > largest_int_offset &&
        !large_buffer) {
      large_buffer = true;
      wording.details.push_back(
          {formatted("{} points to a buffer of {}, in which a 32-bit index or byte offset can overflow",
                     argument_phrase(argument), format_size(buffer->size))});
      wording.help = "compute the kernel's indices in 64 bits, and check them against its buffers";
    }
  }
}

struct Advice {
  const char* help;
  bool tracing_helps = true;
};

Advice advice_for(Status status) {
  switch (status) {
    case Status::assertion:
      return {"an assert in the kernel failed; its file, line and condition are on the program's standard error",
              false};
    case Status::launch_timeout:
      return {
          "the display watchdog stopped the kernel; split its work, end any endless loop, or use a GPU with no display",
          false};
    case Status::ecc_uncorrectable:
    case Status::contained:
    case Status::external_device:
      return {"the hardware reported this error; check `nvidia-smi -q -d ECC` and the kernel log for Xid messages",
              false};
    case Status::mps_client_terminated:
      return {"the MPS server ended this client; check the server's log", false};
    case Status::illegal_instruction:
    case Status::invalid_pc:
      return {
          "check for a bad function pointer or virtual call, a missing return, a *_sync mask that leaves out the "
          "calling thread, or inline PTX that this GPU lacks"};
    case Status::misaligned_address:
      return {"check each pointer cast: an access must be aligned to the size of its type"};
    case Status::hardware_stack:
      return {"limit the kernel's recursion, or raise cudaLimitStackSize"};
    case Status::invalid_address_space:
      return {"check for an atomic or an intrinsic that is given local or shared memory"};
    case Status::tensor_memory_leak:
      return {"free all tensor memory before the kernel ends"};
    case Status::launch_failure:
      return {"check for a call of __trap, and check the kernel's indices against its buffers"};
    default:
      return {"check the kernel's indices against its buffers"};
  }
}

Remark describe_access(const Subject& subject, const KernelFault& fault, const KernelAccess& access) {
  const std::string did = formatted("just before, {} {} {}", thread_phrase(access, fault.launch),
                                    past_tense(access.does), counted(access.size, "byte"));
  if (access.shared)
    return {formatted("{} at byte {} of shared memory", did, static_cast<std::int64_t>(raw(access.address)))};
  if (!fault.buffer) return {formatted("{} at address {:#x}, which is in no buffer", did, raw(access.address))};
  return {formatted("{} at byte {} of the {}buffer {}", did, fault.buffer->offset, fault.buffer->freed ? "freed " : "",
                    origin_phrase(subject, fault.buffer->allocated))};
}

}  // namespace

Wording word(const Subject& subject, const facts::KernelHang& facts) {
  const bool single = facts.suspect_count == 1 && !facts.suspects.empty();
  Wording wording{
      .message = formatted("{} had not ended after {:.1f} s, when the program was stopped",
                           single ? suspect_phrase(subject, facts.suspects.front())
                                  : formatted("one of these {} launches", facts.suspect_count),
                           static_cast<double>(facts.milliseconds) / 1000),
      .help =
          "unless the kernel is just slow, check for a loop whose index wraps or never advances, a barrier that some "
          "threads skip, and a wait for work that cannot start",
      .names_one_launch = true};
  if (!single) {
    for (const Suspect& suspect : facts.suspects)
      wording.details.push_back(subject.remark(suspect_phrase(subject, suspect), suspect.site));
  } else if (!facts.suspects.front().graph) {
    wording.details.push_back(describe_launch(subject, facts.launch));
  }
  return wording;
}

Wording word(const Subject& subject, const KernelFault& facts) {
  const std::string faulted = " faulted with " + status_name(facts.status);
  const Advice advice = advice_for(facts.status);
  Wording wording{culprit_phrase(subject, facts) + faulted, {}, advice.help};
  if (facts.suspect_count > 1) {
    for (const Suspect& suspect : facts.suspects)
      wording.details.push_back(subject.remark(suspect_phrase(subject, suspect), suspect.site));
  } else if (!facts.suspects.empty() && !facts.suspects.front().graph) {
    if (facts.access) wording.details.push_back(describe_access(subject, facts, *facts.access));
    wording.details.push_back(describe_launch(subject, facts.launch));
    if (is_address_fault(facts.status)) add_argument_hints(wording, facts.launch);
  }
  if (!facts.reported_by.empty())
    wording.details.push_back(subject.remark("first reported by " + facts.reported_by, facts.reported_at));
  if (facts.suspect_count > 1)
    wording.help = "run with CUDA_LAUNCH_BLOCKING=1 to learn which launch it was; " + wording.help;
  if (advice.tracing_helps && !facts.access)
    wording.help += ". For the line in the kernel, run: " + trace_command(subject.record.process,
                                                                          facts.certain() ? subject.kernel : "",
                                                                          subject.label(subject.finding.site));
  return wording;
}

}  // namespace cuaudit::report
