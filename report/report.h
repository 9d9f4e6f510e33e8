// The report as data: classified, merged and resolved. Every format renders this and nothing else.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/model/process_record.h"

namespace cuaudit::report {

using ProcessIndex = std::size_t;     // into Report::processes
using DiagnosticIndex = std::size_t;  // into Report::diagnostics

// A line of the user's, with the callers that tell this use of it from the others that are shown beside it.
struct Place {
  Frame frame;
  std::vector<Frame> via;
};

struct Remark {
  std::string text;
  std::optional<Place> at;
};

struct PlacedStep {
  Step step;
  std::optional<Place> at;
  std::string kernel;
  std::string label;  // that the program gave the kernel
};

struct PlacedHistory {
  Memory memory{};
  Bytes size = 0;
  std::vector<PlacedStep> steps;
  std::uint64_t omitted = 0;
  std::uint64_t alike = 1;  // buffers that have this same history
  std::string name;         // that the program gave it
};

// What a buffer held after a launch, in equal parts.
struct BufferMap {
  std::string title;
  std::vector<facts::Part> parts;
  bool overrun_before = false, overrun_after = false;
};

enum class Acceptance : std::uint8_t { suppression, baseline };

struct CausedBy {
  DiagnosticIndex index = 0;  // never a note, and never part of a cycle
  Link link{};
  bool proven = true;  // otherwise the link groups the two, and changes neither's level or acceptance
};

// A further chain of callers through which the same line went wrong in the same way.
struct CallPath {
  std::vector<Frame> callers;
  std::uint64_t count = 0;
  std::string fingerprint;
};

// An access inside a kernel.
struct KernelLocation {
  Frame frame;                    // with its source
  std::vector<Frame> inlined_at;  // innermost first
};

// A finding as it is reported.
struct Diagnostic {
  Rule rule{};
  Level level{};
  std::string kind;  // tells the findings of one rule apart, whatever their wording
  std::string message;
  std::optional<Frame> location;
  std::vector<Frame> callers;
  std::vector<Frame> skipped;                    // between the call and the location, innermost first
  std::vector<Frame> native;                     // if those are Python's: the location and callers in native code
  std::vector<KernelLocation> kernel_locations;  // the guilty one first
  std::string test;
  std::string source;
  std::vector<Remark> details;
  std::string help;
  std::string kernel;
  std::string api;
  std::optional<Status> status;
  std::optional<PlacedHistory> history;
  std::vector<BufferMap> maps;
  std::optional<CausedBy> cause;
  bool injected = false;
  bool names_one_launch = false;  // so its text differs between call paths that went wrong alike
  bool is_hint = false;           // a note that --deep could confirm
  bool last_failure = false;      // the last failed call of a program that itself failed
  std::uint64_t count = 1;        // over all call paths
  std::vector<ProcessIndex> processes;
  std::string fingerprint;
  std::vector<CallPath> other_paths;
  std::string message_v1;  // the headline that version 1 of the fingerprint hashes; if empty, `message`
  std::string fingerprint_v1;
  std::string label;  // that the program gave the launch
  std::optional<Acceptance> accepted;
};

struct CopyCounts {
  std::array<std::uint64_t, names_of<Verdict>.size()> by_verdict{};
  Bytes bytes = 0;
  Bytes verified_bytes = 0;

  [[nodiscard]] std::uint64_t verified() const { return by_verdict.at(raw(Verdict::verified)); }
  [[nodiscard]] std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const std::uint64_t count : by_verdict) sum = plus(sum, count);
    return sum;
  }
};

struct CopySite {
  std::optional<Frame> at;
  Direction direction{};
  CopyCounts counts;
  std::optional<Digest> digest;  // of the latest verified copy
  std::vector<std::uint8_t> first_bytes;
  CopyValues values;
};

struct KernelRow {
  std::string name;
  std::uint64_t launches = 0;
};

struct Process {
  ProcessInfo info;
  bool exited = false;
  Totals totals;
  MemoryCurve memory;
};

// A remark on the run that is no finding, and has no bearing on the verdict.
struct Notice {
  std::string text;
  std::vector<ProcessIndex> processes;
};

struct UncheckedEntry : Unchecked {
  std::vector<ProcessIndex> processes;
};

struct ScanCounts {
  std::uint64_t files = 0;
  std::uint64_t calls = 0;
  std::uint64_t undecided = 0;
};

// Of two runs.
struct ComparisonCounts {
  std::uint64_t launches = 0, copies = 0;  // whose outputs were compared
  std::uint64_t within_tolerance = 0, not_compared = 0, unmatched = 0;
  std::optional<double> tolerance;
  std::vector<float> launch_differences;  // relative, for the second run's launches; NaN where not known
};

struct Report {
  std::vector<Diagnostic> diagnostics;
  std::vector<Process> processes;
  Totals totals;
  std::uint64_t unfinished_launches = 0;  // of processes that were stopped
  CopyCounts copies;
  std::vector<CopySite> copy_sites;  // these three only in an itemised report
  std::vector<PlacedHistory> buffers;
  std::vector<KernelRow> kernels;
  std::vector<Notice> notices;
  std::vector<UncheckedEntry> unchecked;  // the most important first
  std::optional<Ending> ending;           // of the program, if known
  bool of_children = false;               // the processes are not just the program that the command ran
  std::vector<std::string> unused_suppressions;
  std::optional<ScanCounts> scan;
  std::optional<ComparisonCounts> comparison;
  std::string program;                // stands in as the location of a finding that has none
  std::filesystem::path source_root;  // relative paths start here

  // Processes are added in ascending order.
  void add(const Unchecked& more, std::optional<ProcessIndex> process = {});

  [[nodiscard]] bool audit_failed() const { return !unchecked.empty() && fails_audit(unchecked.front().omission); }

  [[nodiscard]] std::uint64_t launches_run() const {
    return totals.launches_run() - std::min(totals.launches_run(), unfinished_launches);
  }
};

}  // namespace cuaudit::report

template <>
inline constexpr auto cuaudit::names_of<cuaudit::report::Acceptance> = cuaudit::spelled("suppression", "baseline");
