// A finding as a rule raises it, before symbols are known. The reporter decides its final level and words it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/facts.h"
#include "core/model/rules.h"

namespace cuaudit {

// The evidence that ties a finding to an earlier one.
enum class Link : std::uint8_t {
  // The finding is a consequence: without the earlier one it would not have been raised.
  unavailable,          // no call could work
  context_faulted,      // the call returned the error of that kernel's fault
  capture_invalidated,  // that call broke the capture that this one belongs to
  unset_pointer,        // the pointer is what that failed allocation left
  unwritten,            // the range is one that the earlier call left unwritten
  out_of_memory,        // that call path held most of the memory when this allocation failed
  // The launch that is known to have faulted on an address was given this.
  bad_argument,
  bad_data,
  unwritten_value,  // the same block had read memory that nothing wrote

  // Both findings show one fault.
  same_range,    // the same extent of the same block
  same_free,     // memory that one statement freed
  same_pointer,  // the same invalid pointer, with the same count
  same_race,     // the same work, unordered with the same stream
  same_refusal,  // the same kernel and configuration, or a binary with no code for the GPU
  same_check,    // the same checking macro, which is empty in this build
  same_error,    // that call left the error behind
};
template <>
inline constexpr auto names_of<Link> = spelled("unavailable", "context-faulted", "capture-invalidated", "unset-pointer",
                                               "unwritten", "out-of-memory", "bad-argument", "bad-data",
                                               "unwritten-value", "same-range", "same-free", "same-pointer",
                                               "same-race", "same-refusal", "same-check", "same-error");

constexpr bool is_consequence(Link link) { return link <= Link::unwritten; }

struct Cause {
  FindingId finding = FindingId::none;  // may be a later finding, or one that no longer stands
  Link link{};
  bool uses_result = false;  // the program went on to use what that call should have produced

  // One null pointer looks like another, so an `unset_pointer` link has degrees of evidence.
  bool variable_holds = false;  // the allocation's own variable still holds this pointer
  bool identified = false;      // the pointer is not null, or the count is that of the allocation
};

// Present when the finding is about a call that returned an error, so that its level depends on who read the status.
struct Failure {
  std::string api;
  Status status{};
  bool benign = false;          // a query or clean-up: ignoring it matters only if something comes of it
  bool chevrons = false;        // a <<<>>> launch, whose status reaches the program only as the last error
  std::vector<SiteId> readers;  // calls of cudaGetLastError or cudaPeekAtLastError that returned this error
  std::string reason;           // in the driver's or the loader's words
  bool result_missing = false;  // a download, and no later one has filled its destination
};

struct Finding {
  FindingId id = FindingId::none;
  Rule rule{};
  Level level{};
  SiteId site = SiteId::none;
  facts::Facts facts;
  std::string kernel;                // demangled; empty if there is none or the driver never named it
  SiteId stub = SiteId::none;        // a stack through nvcc's launch stub, which names the kernel when `kernel` cannot
  std::vector<SiteId> kernel_sites;  // the accesses inside the kernel, the guilty one first
  BufferId buffer = BufferId::none;
  std::vector<Cause> causes;  // the reporter takes the first that holds
  std::optional<Failure> failure;
  std::optional<Status> then_faulted;  // the launch that it is about
  bool provisional = false;            // says "never", so it stands only if the process ran to its end
  bool if_failed = false;              // it stands only if the process was killed or exited with a failure
  std::vector<SiteId> if_read;         // it stands only if the program reads the status of each of these calls
  bool injected = false;               // stems from --inject
  std::uint64_t count = 0;             // occurrences; 0 when every one was withdrawn
};

}  // namespace cuaudit
