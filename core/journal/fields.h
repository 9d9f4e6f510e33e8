// The JSON name of each stored field. These names belong to the journal and log formats: add, but never rename.
#pragma once

#include "core/journal/codec.h"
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
CUAUDIT_FIELDS(Detail, F(text), F(site))
CUAUDIT_FIELDS(Failure, F(api), F(status), AS("minor", benign), F(chevrons), F(readers))
CUAUDIT_FIELDS(Finding, F(id), F(rule), F(level), F(site), F(message), F(details), F(help), F(kernel), F(stub),
               F(buffer), F(cause), F(uses_cause), F(failure), F(provisional), F(injected))
CUAUDIT_FIELDS(ReturnAddress, F(module), F(offset))
CUAUDIT_FIELDS(Stack, F(api), F(from_callback), F(frames))
CUAUDIT_FIELDS(Frame, F(module), F(offset), F(function), F(file), F(line))
CUAUDIT_FIELDS(Site, F(location), F(callers), F(source), F(build_id), F(kernel), F(status), F(in_library))
CUAUDIT_FIELDS(ProcessInfo, F(host), F(pid), F(rank), F(program), F(gpu), F(runtime), F(gaps))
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
CUAUDIT_FIELDS(BufferChange, F(buffer), F(changed))

CUAUDIT_FIELDS(Other, )
CUAUDIT_FIELDS(Allocate, AS("origin", kind), F(range), F(result), F(pitch), F(row_bytes), F(write_combined))
CUAUDIT_FIELDS(Release, AS("origin", kind), F(range), AS("place", pointer))
CUAUDIT_FIELDS(Export, F(address))
CUAUDIT_FIELDS(Reset, F(context), F(device))
CUAUDIT_FIELDS(Unload, )
CUAUDIT_FIELDS(Copy, F(to), F(from), F(shape), F(peer), AS("ticket", copy_id), F(pointers), F(more_pointers))
CUAUDIT_FIELDS(CopyBatch, F(copies))
CUAUDIT_FIELDS(Fill, F(to), F(shape), F(value), F(unit))
CUAUDIT_FIELDS(Launch, F(kernel), F(grid), F(block), F(shared), F(chevrons), F(caller), F(stub), F(arguments_known),
               F(arguments), F(reads_pageable), F(limits), F(outcome), F(effects))
CUAUDIT_FIELDS(GraphBuild, F(graph), F(copies), F(fills), F(launches), F(allocations), F(complete))
CUAUDIT_FIELDS(GraphLaunch, F(graph), AS("first_ticket", first_copy))
CUAUDIT_FIELDS(GraphDestroy, F(graph))
CUAUDIT_FIELDS(Order, F(ordering), F(event))
CUAUDIT_FIELDS(EnablePeer, )
CUAUDIT_FIELDS(ReadLastError, F(clears))

CUAUDIT_FIELDS(Call, F(api), F(entered), F(thread), F(site), F(context), F(device), F(stream), F(status), F(reason),
               F(injected), F(operation))
CUAUDIT_FIELDS(Overrun, F(call))
CUAUDIT_FIELDS(Completion, AS("ticket", copy_id), F(gap), F(source), F(before), F(after), F(source_at_call),
               F(source_later), F(first_bad), F(sample))
CUAUDIT_FIELDS(Conditions, F(sees_driver), F(deep), F(forked))
CUAUDIT_FIELDS(DriverAttempt, F(site), F(failure))

CUAUDIT_FIELDS(LogHeader, F(cuaudit_log), F(processes))
CUAUDIT_FIELDS(LogProcess, F(info), F(exited), F(cut), F(open_calls))
CUAUDIT_FIELDS(LogSite, F(id), F(site))
CUAUDIT_FIELDS(LogEnd, )

#undef F
#undef AS
#undef CUAUDIT_FIELDS

// The "type" of each alternative, in the variant's order.
constexpr auto type_names(const Operation* /*tag*/) {
  return spelled("other", "allocate", "release", "export", "reset", "unload", "copy", "copy-batch", "fill", "launch",
                 "graph-build", "graph-launch", "graph-destroy", "order", "enable-peer", "read-last-error");
}

constexpr auto type_names(const Event* /*tag*/) {
  return spelled("call", "overrun", "completion", "conditions", "driver-attempt");
}

constexpr auto type_names(const LogFraming* /*tag*/) { return spelled("header", "process", "site", "end"); }

}  // namespace cuaudit::journal
