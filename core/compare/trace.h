// What one logged run did, without its addresses and ids, and small enough to hold millions of launches.
#pragma once

#include <cstdio>
#include <deque>
#include <memory>
#include <set>

#include "core/model/apis.h"
#include "core/model/process_record.h"

namespace cuaudit::compare {

using Index = std::uint32_t;
inline constexpr Index no_index = UINT32_MAX;

using Hash = std::uint64_t;

constexpr Hash mixed(Hash hash, std::uint64_t word) {
  hash = (hash ^ word ^ hash >> 32U) * 0xD6E8FEB86659FD93U;
  return (hash ^ hash >> 29U) + 0x9E3779B97F4A7C15U;
}

enum class StepKind : std::uint8_t { launch, graph, upload, download, copy, fill };

// What steps must share to be matched.
struct Label {
  StepKind kind{};
  bool failed = false;
  std::string_view kernel, symbol;  // interned
  Bytes bytes = 0;                  // of a copy or a fill
  std::vector<Argument> scalars;    // without their values
  bool has_structs = false;         // whose values are not logged
  bool compiled_in = false;         // so the binary's build id covers its code
  Hash identity = 0;                // the same in another build, and whether or not it failed

  [[nodiscard]] Hash key() const { return mixed(identity, failed ? 1 : 0); }
  [[nodiscard]] bool is_launch() const { return kind <= StepKind::graph; }
};

struct LaunchShape {
  Dim3 grid, block;
  Bytes shared = 0;
  Hash hash = 0;
};

// A buffer's contents at one moment.
struct Snapshot {
  Hash hash = 0;
  Hash counts = 0;  // of the elements that are set, NaN and infinite
  double minimum = 0, maximum = 0, mean = 0, norm = 0, projection = 0;
  float finite = 0;  // how many elements
  std::uint32_t addresses = 0;
};

// What only a finding needs of a snapshot.
struct SnapshotDetails {
  Statistics statistics;
  Bytes size = 0, part_size = 0;
  std::array<std::uint32_t, 32> parts{};
};

struct TracedBuffer {
  Bytes size = 0;
  SiteId allocated = SiteId::none;
  bool managed = false;
  bool global = false;  // a symbol or an array, which a kernel reaches with no argument
  bool holds_pointers = false;
  bool has_several_threads = false;  // that write it
};

// One buffer of one step.
struct View {
  Hash change = 0;  // the same for the same writes over the same bytes, whatever the rest of the buffer holds
  Index buffer = no_index;
  Index before = no_index, after = no_index;  // snapshots
  std::uint8_t argument = 0;
  Element element{};
  bool writes : 1 = false;
  bool replaces : 1 = false;   // a copy or a fill of all of it
  bool contended : 1 = false;  // unordered work may have written it while it was read
  bool in_pool : 1 = false;    // the buffer holds several arrays, so it is not read whole
  bool in_slices : 1 = false;  // other views have all that the step wrote to it
  bool slice : 1 = false;
  bool whole_pool : 1 = false;  // a slice that is all of its buffer
  bool member : 1 = false;
};

// Whether a copy's destination received its source.
enum class Delivery : std::uint8_t { intact, harmed, unverified };

// A launch, a copy or a fill.
struct Step {
  std::optional<Hash> value;  // the digest of what a copy delivered, or a fill's value
  Index label = 0, shape = 0, process = 0, sequence = 0;
  std::uint32_t thread = 0;
  std::uint32_t source_line = 0;  // a hash of its text
  SiteId site = SiteId::none;
  Index number = 0;  // among those of its label in its process, from 1
  Index first_view = 0, view_count = 0, first_scalar = 0;
  bool in_library = false;
  bool copies_addresses = false;
  Delivery delivery{};
};

// The details lie in a temporary file.
class Snapshots {
 public:
  // Throws std::system_error, as does `details`.
  Index add(const Snapshot& snapshot, const SnapshotDetails& details);

  const Snapshot& operator[](Index index) const { return snapshots_[index]; }
  [[nodiscard]] SnapshotDetails details(Index index) const;

 private:
  std::deque<Snapshot> snapshots_;
  std::shared_ptr<std::FILE> file_;
};

// Clang 14 cannot compile libstdc++'s std::ranges::subrange.
struct Views {
  std::deque<View>::const_iterator first, last;

  [[nodiscard]] auto begin() const { return first; }
  [[nodiscard]] auto end() const { return last; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(last - first); }
};

// The processes of a run follow one another.
struct Trace {
  std::string name;
  std::deque<ProcessRecord> processes;
  std::optional<Ending> ending;
  bool cut = false;
  std::vector<Unchecked> unchecked;  // as the log gives it for the whole run
  bool has_summaries = false;
  std::set<std::pair<Api, Status>> outcomes;  // of all calls

  std::deque<Step> steps;
  std::deque<std::vector<Index>> sequences;  // each has the steps that one thread queued in one stream
  std::deque<View> views;
  std::deque<std::uint64_t> scalars;
  std::deque<TracedBuffer> buffers;
  std::vector<Label> labels;
  std::vector<LaunchShape> shapes{{}};
  Snapshots snapshots;

  [[nodiscard]] Index size() const { return static_cast<Index>(steps.size()); }
  [[nodiscard]] const Label& label_of(const Step& step) const { return labels[step.label]; }
  [[nodiscard]] Views views_of(const Step& step) const {
    const auto first = views.begin() + step.first_view;
    return {first, first + step.view_count};
  }
  [[nodiscard]] bool may_have_changed(const View& view) const {
    return view.writes && !view.in_slices &&
           (view.before == no_index || view.after == no_index ||
            snapshots[view.before].hash != snapshots[view.after].hash);
  }
};

struct FailedProcess {
  int rank = -1;
  std::optional<int> status;  // none if it did not exit

  bool operator==(const FailedProcess&) const = default;
};

// In order of rank and status.
std::vector<FailedProcess> failed_processes(const Trace& trace);

// Whether the programs, or any of their processes, are known to have ended in different ways.
bool end_differently(const Trace& first, const Trace& second);

// Whether both are runs of one program that made the same calls with the same statuses, and moved no data that any log
// could compare: each step failed, was given no buffer, or copied addresses.
bool are_alike_without_data(const Trace& first, const Trace& second);

}  // namespace cuaudit::compare
