// Chooses what is to be read of a call's buffers.
#pragma once

#include <vector>

#include "core/state/state.h"

namespace cuaudit::state {

struct ScanPlan {
  std::vector<ScanRequest> scans;
  const char* skipped = nullptr;         // why the call is not checked at all
  const char* skipped_buffer = nullptr;  // why one of its buffers is not, or not fully
  bool lacks_footprint = false;          // so a pool among them is not read, unless the launch is traced
};

// Under --deep, for a launch, a graph's launch or a copy. Otherwise only the bytes that follow a kernel's outputs.
ScanPlan plan_scans(const State& state, const Call& call);

// Whether the scan's rear is the start of the next buffer, and not a redzone or unused bytes.
bool rear_is_next_buffer(const ScanRequest& scan, const Buffer& buffer);

// By the kernel's signature. A vector type counts as its components.
Element element_of(const Argument& argument);

// That of --type, if it is unknown.
Element or_assumed(const State& state, Element element);

// Whether the argument shows that its buffer holds several types, as a framework's pool does.
inline bool shows_mixed_types(const Buffer& buffer, const Argument& argument) {
  if (argument.passing == Passing::member) return argument.address() != buffer.range().begin;
  const Element element = element_of(argument);
  return element != Element::unknown && buffer.element != Element::unknown && element != buffer.element;
}

}  // namespace cuaudit::state
