// Where a call came from: as raw addresses in the audited process, and as the reporter resolves them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <compare>
#include <optional>
#include "core/model/names.h"

namespace cuaudit {

struct Module {
  std::string path;
  std::string build_id;  // hexadecimal; empty if the file has none
  std::string kept_as;   // set by the reporter: where it holds the file that the process loaded
};

struct ReturnAddress {
  std::uint32_t module = 0;  // index into the process's modules
  std::uint64_t offset = 0;  // the address in the ELF file's own terms: run-time address minus load bias

  auto operator<=>(const ReturnAddress&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Frame {
  std::string module;  // path
  std::uint64_t offset = 0;
  std::string function;  // demangled; empty if unknown
  std::string file;      // empty if unknown
  int line = 0;
  std::string source;  // the text of a caller's line; empty if the file cannot be read
};

// An instruction of a kernel.
struct KernelCode {
  std::string cubin;   // the name of a file beside the journal; empty if the module has no line table
  std::string symbol;  // of the function
  std::uint64_t offset = 0;
};

// A name that the program gave to a kernel or a buffer, or to the range of its code that made a launch.
struct SiteLabel {
  std::string text;  // empty if there is none
  bool is_range = false;
};

// Innermost first, without cuaudit's own frames. From a wrapper, the first frame is the API's caller. From a CUPTI
// callback, frames of CUPTI, the driver and the runtime come before it.
struct Stack {
  std::string api;  // the function called; "__cudaPushCallConfiguration" for a <<<>>> launch
  bool from_callback = false;
  std::vector<ReturnAddress> frames;
  SiteId native = SiteId::none;    // if set, the fields above are that site's, and a journal leaves them out
  std::vector<Frame> python;       // the user's, innermost first
  std::string test;                // that pytest was running
  std::optional<KernelCode> code;  // in place of all the rest
  SiteLabel label;                 // if set, all else is that of `native`
};

enum class StatusUse : std::uint8_t { unknown, read, ignored };
template <>
inline constexpr auto names_of<StatusUse> = spelled("unknown", "read", "ignored");

// A site has so many callers, above the frames of any layer such as Kokkos.
inline constexpr std::size_t callers_kept = 8;

struct Site {
  Frame location;              // the user's line
  std::vector<Frame> callers;  // the user's frames above it, innermost first
  std::string source;          // the text of that line; empty if the file cannot be read
  std::string build_id;        // of the location's module
  std::string kernel;          // demangled, if the stack passes through a launch stub
  StatusUse status = StatusUse::unknown;
  bool in_library = false;    // one of NVIDIA's libraries made the call, so the program never saw its status
  std::vector<Frame> native;  // if the frames above are Python's: the location and callers in native code
  std::string test;
  std::string lost_binary;  // the path of a module that is gone or changed, if that is why `status` is unknown
  SiteLabel label;

  // Set by the reporter.
  std::vector<Frame> skipped;  // the frames of libraries and wrappers between the call and `location`, innermost first
  std::optional<std::size_t> via;  // the caller that tells it from the other sites on its line
};

}  // namespace cuaudit
