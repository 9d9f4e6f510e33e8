// A finding as a rule raises it, before symbols are known. The reporter settles its level.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/basics.h"
#include "core/model/rules.h"

namespace cuaudit {

// One line of a finding's history. With a site it reads "<text> at main.cu:38".
struct Detail {
  std::string text;
  SiteId site = SiteId::none;
};

// Present when the finding is about a call that returned an error, so that its level depends on who read the status.
struct Failure {
  std::string api;
  int status = 0;
  bool benign = false;          // a query or clean-up: ignoring it matters only if something comes of it
  bool chevrons = false;        // a <<<>>> launch, whose status reaches the program only as the last error
  std::vector<SiteId> readers;  // calls of cudaGetLastError or cudaPeekAtLastError that returned this error
};

struct Finding {
  FindingId id = FindingId::none;
  Rule rule{};
  Level level{};
  SiteId site = SiteId::none;
  std::string message;
  std::vector<Detail> details;
  std::string help;
  std::string kernel;          // demangled; empty if there is none or the driver never named it
  SiteId stub = SiteId::none;  // a stack through nvcc's launch stub, which names the kernel when `kernel` cannot
  BufferId buffer = BufferId::none;
  FindingId cause = FindingId::none;  // may be a later finding, or one that no longer stands
  bool uses_cause = false;            // the program went on to use what the failed cause should have produced
  std::optional<Failure> failure;
  bool provisional = false;  // says "never", so it stands only if the process ran to its end
  bool injected = false;     // stems from --inject
  std::uint64_t count = 0;   // occurrences; 0 when every one was withdrawn
};

}  // namespace cuaudit
