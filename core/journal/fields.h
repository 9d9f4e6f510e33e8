// The JSON name of each stored field. These names belong to the journal and log formats: add, but never rename.
#pragma once

#include "core/journal/codec.h"
#include "core/journal/version_1.h"
#include "core/model/event.h"
#include "core/model/process_record.h"

namespace cuaudit::journal {

// Each `fields` calls visit(name, member) for the members of one struct.
#define CUAUDIT_FIELDS(Type, ...)                                                                     \
  template <class Visit>                                                                              \
  void fields([[maybe_unused]] std::type_identity_t<Type>& it, [[maybe_unused]] const Visit& visit) { \
    __VA_ARGS__;                                                                                      \
  }
#define AS(stored_name, member) visit(stored_name, it.member)
#define F(member) AS(#member, member)

CUAUDIT_FIELDS(Range, F(begin), F(size))
CUAUDIT_FIELDS(ReturnAddress, F(module), F(offset))
CUAUDIT_FIELDS(Stack, F(api), F(from_callback), F(frames), F(native), F(python), F(test))
CUAUDIT_FIELDS(Frame, F(module), F(offset), F(function), F(file), F(line), F(source))
CUAUDIT_FIELDS(Site, F(location), F(callers), F(source), F(build_id), F(kernel), F(status), F(in_library), F(native),
               F(test), F(lost_binary))
CUAUDIT_FIELDS(Selector, F(option), F(matched))
CUAUDIT_FIELDS(Unchecked, F(omission), F(reason), F(count))
CUAUDIT_FIELDS(ProcessInfo, F(host), F(pid), F(rank), F(program), F(gpu), F(runtime), AS("gaps", notices), F(command),
               F(hides_arguments), F(selectors))
CUAUDIT_FIELDS(OpenCall, F(api), F(site))

CUAUDIT_FIELDS(PointerInfo, F(memory), F(block), F(device))
CUAUDIT_FIELDS(Shape, F(width), F(height), F(depth))
CUAUDIT_FIELDS(Offset3, F(x), F(y), F(z))
CUAUDIT_FIELDS(Dim3, F(x), F(y), F(z))
CUAUDIT_FIELDS(Endpoint, AS("side", declared), F(address), F(pitch), F(slice), F(origin), AS("place", pointer),
               F(pointee))
CUAUDIT_FIELDS(Embedded, F(offset), F(value), F(memory))
CUAUDIT_FIELDS(Argument, F(index), F(passing), F(size), F(value), F(type), F(memory), F(device))
CUAUDIT_FIELDS(LaunchLimits, F(threads), F(kernel_threads), F(block), F(grid), F(shared), F(shared_opt_in),
               F(architecture))
CUAUDIT_FIELDS(Figures, F(count), F(zeros), F(nans), F(infinities), F(first_nan), F(minimum), F(maximum), F(mean))
CUAUDIT_FIELDS(BufferChange, F(buffer), F(changed))

CUAUDIT_FIELDS(Other, )
CUAUDIT_FIELDS(Allocate, AS("origin", kind), F(range), F(result), F(pitch), F(row_bytes), F(write_combined), F(left),
               F(device), F(padding), F(guarded), F(guarded_in_front), F(filled))
CUAUDIT_FIELDS(Release, AS("origin", kind), F(range), AS("place", pointer))
CUAUDIT_FIELDS(Export, F(address), F(whole_context))
CUAUDIT_FIELDS(Reset, F(context), F(device))
CUAUDIT_FIELDS(Unload, )
CUAUDIT_FIELDS(Copy, F(to), F(from), F(shape), F(peer), AS("ticket", copy_id), F(pointers), F(more_pointers), F(node),
               F(figures))
CUAUDIT_FIELDS(CopyBatch, F(copies))
CUAUDIT_FIELDS(Fill, F(to), F(shape), F(value), F(unit), F(node))
CUAUDIT_FIELDS(Launch, F(kernel), F(grid), F(block), F(shared), F(chevrons), F(caller), F(stub), F(arguments_known),
               F(arguments), F(reads_pageable), F(limits), F(outcome), F(effects), F(symbol), F(node), F(events),
               F(reaches_managed_variables))
CUAUDIT_FIELDS(GraphBuild, F(graph), F(copies), F(fills), F(launches), F(allocations), F(complete), F(edits),
               F(awaited_events), F(recorded_events))
CUAUDIT_FIELDS(CapturedEnd, F(site), F(destination))
CUAUDIT_FIELDS(GraphLaunch, F(graph), AS("first_ticket", first_copy), F(freed_blocks))
CUAUDIT_FIELDS(GraphDestroy, F(graph))
CUAUDIT_FIELDS(Order, F(ordering), F(event))
CUAUDIT_FIELDS(EnablePeer, )
CUAUDIT_FIELDS(ReadLastError, F(clears))
CUAUDIT_FIELDS(LibraryCall, F(function), F(code), F(handle), F(addresses))

CUAUDIT_FIELDS(Watch, F(buffer), F(contents), F(rear), F(front), F(element), F(read_before), F(read_after), F(current),
               F(slice))
CUAUDIT_FIELDS(Occurrences, F(count), F(first))
CUAUDIT_FIELDS(Summary, F(parts), F(unset_parts), F(set_parts), F(nan_parts), F(part_size), F(unset), F(unset_runs),
               F(set_begin), F(set_end), F(nans), F(stored_nans), F(marked_nans), F(infinities), F(from_fill),
               F(from_guard), F(first_word), F(figures), F(norm), F(projection), F(addresses))
CUAUDIT_FIELDS(Zone, F(digest), F(begin), F(end), F(value))
CUAUDIT_FIELDS(Reading, F(watch), F(after), F(contents), F(rear), F(front))
CUAUDIT_FIELDS(Readings, AS("of_call", call), F(readings))

CUAUDIT_FIELDS(Call, F(api), F(entered), F(thread), F(site), F(context), F(device), F(stream), F(status), F(reason),
               F(injected), F(operation), F(dead_results), F(watches), F(log_only))
CUAUDIT_FIELDS(Overrun, F(call))
CUAUDIT_FIELDS(Completion, AS("ticket", copy_id), F(gap), F(source), F(before), F(after), F(source_at_call),
               F(source_later), F(first_bad), F(sample))
CUAUDIT_FIELDS(Conditions, F(sees_driver), AS("summaries", deep), F(forked), F(launch_blocking), AS("deep", snapshots),
               F(comparable), F(sees_host_reads))
CUAUDIT_FIELDS(DriverAttempt, F(site), F(failure))

CUAUDIT_FIELDS(EarlyRead, F(site), F(address), F(element), F(read), F(written), F(queued), F(kernel))
CUAUDIT_FIELDS(Breadcrumb, F(finished), F(next))
CUAUDIT_FIELDS(Progress, F(occasion), F(breadcrumbs), F(launch_in_progress))
CUAUDIT_FIELDS(Ending, F(status), F(signal))
CUAUDIT_FIELDS(LogHeader, F(cuaudit_log), F(processes), F(ending), F(unchecked))
CUAUDIT_FIELDS(LogProcess, F(info), F(exited), F(cut), F(open_calls), F(still_running), F(exit_status))
CUAUDIT_FIELDS(LogSite, F(id), F(site))
CUAUDIT_FIELDS(LogEnd, )

CUAUDIT_FIELDS(facts::BufferOffset, F(allocated), F(size), F(offset), F(freed))
CUAUDIT_FIELDS(facts::PassedArgument, F(argument), F(buffer))
CUAUDIT_FIELDS(facts::LaunchCall, F(grid), F(block), F(shared), F(arguments))
CUAUDIT_FIELDS(facts::Digests, F(source), F(before), F(after))
CUAUDIT_FIELDS(facts::Free, F(site), F(by_reset))
CUAUDIT_FIELDS(facts::CudaUnavailable, F(outage), F(first), F(launch))
CUAUDIT_FIELDS(facts::DriverNotStarted, F(loader_error))
CUAUDIT_FIELDS(facts::CallFailed, )
CUAUDIT_FIELDS(facts::AllocationFailed, F(bytes))
CUAUDIT_FIELDS(facts::TransferFailed, F(transfer), F(bytes))
CUAUDIT_FIELDS(facts::LaunchRefused, F(launch), F(limits))
CUAUDIT_FIELDS(facts::InvalidFree, F(problem), F(offset), F(memory), F(allocation), F(first_free))
CUAUDIT_FIELDS(facts::WrongPointer, F(problem), F(transfer), F(role), F(address), F(bytes))
CUAUDIT_FIELDS(facts::WrongDirection, F(transfer))
CUAUDIT_FIELDS(facts::Overrun, F(transfer), F(role), F(memory), F(symbol), F(offset), F(span), F(block))
CUAUDIT_FIELDS(facts::PitchMismatch, F(transfer), F(role), F(used), F(pitch), F(row_bytes), F(allocated))
CUAUDIT_FIELDS(facts::ShortCopy, F(transfer), F(moved), F(block), F(count), F(element_size))
CUAUDIT_FIELDS(facts::ShortFill, F(count), F(element_size), F(launched))
CUAUDIT_FIELDS(facts::EmptyDownload, F(written_at))
CUAUDIT_FIELDS(facts::IntegerAsFloat, F(argument), F(integer))
CUAUDIT_FIELDS(facts::FloatAsDouble, F(argument))
CUAUDIT_FIELDS(facts::MemsetValue, F(api), F(value))
CUAUDIT_FIELDS(facts::FreedEndpoint, F(transfer), F(role), F(free))
CUAUDIT_FIELDS(facts::FreedArgument, F(argument), F(free))
CUAUDIT_FIELDS(facts::FreedInGraph, F(free))
CUAUDIT_FIELDS(facts::Leak, F(memory))
CUAUDIT_FIELDS(facts::Suspect, F(site), F(kernel), F(symbol), F(number), F(last_number), F(graph))
CUAUDIT_FIELDS(facts::KernelFault, F(status), F(suspects), F(suspect_count), F(unseen_work), F(launch), F(reported_by),
               F(reported_at))
CUAUDIT_FIELDS(facts::HostPointer, F(argument), F(launch))
CUAUDIT_FIELDS(facts::WrongDevice, F(argument), F(device), F(buffer_device), F(allocated))
CUAUDIT_FIELDS(facts::ShallowCopy, F(offset))
CUAUDIT_FIELDS(facts::NoopKernel, F(launch))
CUAUDIT_FIELDS(facts::NumberedLaunch, F(site), F(kernel), F(number), F(graph), F(call))
CUAUDIT_FIELDS(facts::Elements, F(allocated), F(buffer_size), F(element), F(offset), F(count), F(bits), F(parts),
               F(in_pool))
CUAUDIT_FIELDS(facts::KernelOverrun, F(launch), F(written), F(neighbour), F(earlier), F(work_beside))
CUAUDIT_FIELDS(facts::GuardInOutput, F(launch), F(output))
CUAUDIT_FIELDS(facts::UninitializedInput, F(launch), F(output), F(input), F(downloaded), F(unchanged))
CUAUDIT_FIELDS(facts::PartialWrite, F(launch), F(unwritten), F(short_grid), F(used))
CUAUDIT_FIELDS(facts::NotANumber, F(launch), F(first), F(made_nan), F(downloaded), F(count), F(work_beside),
               F(nans_nearby))
CUAUDIT_FIELDS(facts::EarlyRead, F(read), F(written), F(queued))
CUAUDIT_FIELDS(facts::UnawaitedOutput, F(argument), F(memory))
CUAUDIT_FIELDS(facts::NansInDownload, F(count), F(first), F(launched))
CUAUDIT_FIELDS(facts::ZerosInDownload, F(launched))
CUAUDIT_FIELDS(facts::UnwrittenInput, F(argument))
CUAUDIT_FIELDS(facts::CopyHadNoEffect, F(transfer), F(bytes), F(digests), F(race))
CUAUDIT_FIELDS(facts::CopyCorrupted, F(transfer), F(bytes), F(digests), F(race), F(first_bad))
CUAUDIT_FIELDS(facts::RedundantCopy, F(transfer), F(bytes))
CUAUDIT_FIELDS(facts::StaleResult, F(written_as), F(written_at))
CUAUDIT_FIELDS(facts::LostResult, F(kernel), F(launched))
CUAUDIT_FIELDS(facts::UnwrittenDownload, F(offset), F(bytes), F(whole), F(given_to_kernel))
CUAUDIT_FIELDS(facts::UnwrittenArgument, )
CUAUDIT_FIELDS(facts::SourceChanged, F(transfer), F(digests))
CUAUDIT_FIELDS(facts::SourceReleased, F(transfer), F(api), F(released))
CUAUDIT_FIELDS(facts::UnsyncedCopy, F(bytes))
CUAUDIT_FIELDS(facts::PageableAsync, F(transfer))
CUAUDIT_FIELDS(facts::RacingAccess, F(by), F(writes), F(kernel))
CUAUDIT_FIELDS(facts::StreamRace, F(later), F(earlier), F(earlier_site))
CUAUDIT_FIELDS(facts::CopyOverlapsKernel, F(launched))
CUAUDIT_FIELDS(facts::FreedHostBlock, F(role), F(launched))
CUAUDIT_FIELDS(facts::UncapturedLaunch, F(launched))
CUAUDIT_FIELDS(facts::StaleGraph, )
CUAUDIT_FIELDS(facts::UnfinishedUpload, F(earlier_site))
CUAUDIT_FIELDS(facts::Sentence, F(text), F(site))
CUAUDIT_FIELDS(facts::Worded, F(message), F(details), F(help))

CUAUDIT_FIELDS(Cause, F(finding), F(link), F(uses_result), F(variable_holds), F(identified))
CUAUDIT_FIELDS(Failure, F(api), F(status), AS("minor", benign), F(chevrons), F(readers), F(reason), F(result_missing))
CUAUDIT_FIELDS(Finding, F(id), F(rule), F(level), F(site), F(facts), F(kernel), F(stub), F(buffer), F(causes),
               F(failure), F(then_faulted), F(provisional), F(injected))
CUAUDIT_FIELDS(FindingV1, F(message), F(details), F(help), F(cause), F(uses_cause))

#undef F
#undef AS
#undef CUAUDIT_FIELDS

// The "type" of each alternative, in the variant's order.
constexpr auto type_names(const Operation* /*tag*/) {
  return spelled("other", "allocate", "release", "export", "reset", "unload", "copy", "copy-batch", "fill", "launch",
                 "graph-build", "graph-launch", "graph-destroy", "order", "enable-peer", "read-last-error",
                 "library-call");
}

constexpr auto type_names(const Event* /*tag*/) {
  return spelled("call", "overrun", "completion", "conditions", "driver-attempt", "progress", "readings", "early-read",
                 "unchecked");
}

template <class... Kinds>
constexpr auto type_names(const std::variant<facts::CallFailed, Kinds...>* /*tag*/) {
  return spelled(facts::CallFailed::kind, Kinds::kind...);
}
constexpr auto type_names(const LogFraming* /*tag*/) { return spelled("header", "process", "site", "end"); }

}  // namespace cuaudit::journal
