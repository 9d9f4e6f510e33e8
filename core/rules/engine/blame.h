// The one module that links a finding to earlier ones. A link needs evidence: sharing a buffer is none.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "core/model/libraries.h"
#include "core/rules/engine/findings.h"
#include "core/state/state.h"

namespace cuaudit::rules {

struct BufferRange {
  BufferId buffer = BufferId::none;
  Range range;
};

// What a rule has established besides its facts, from which the links follow.
struct Evidence {
  struct InvalidPointer {
    Address address{};
    Bytes count = 0;  // of the copy or fill that it was given to
  };
  // Findings with equal values show one fault.
  struct Identity {
    Link link{};
    std::uint64_t first = 0, second = 0;

    auto operator<=>(const Identity&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  // Why the launch with that tick may fault.
  struct Risk {
    Tick launch = 0;
    Link link = Link::bad_argument;
  };

  bool outage = false;       // no CUDA call can work
  bool fault = false;        // this is the fault of the call's context
  Tick faulting_launch = 0;  // known to have faulted on an address
  Handle launched_graph{};
  FindingId left_error = FindingId::none;  // the failure whose error a later call read
  std::optional<InvalidPointer> invalid_pointer;
  std::optional<BufferRange> reads_unwritten;
  std::vector<BufferRange> leaves_unwritten;
  std::optional<Identity> identity;
  std::optional<Risk> risk;
};

// A write that should have happened and did not.
struct MissedWrite {
  enum class By : std::uint8_t { refused_kernel, failed_transfer, call_that_ran };

  FindingId finding = FindingId::none;
  By by{};
  Range range;
  Tick tick = 0;
};

class Blame {
 public:
  Blame(const state::State& state, const Findings& findings) : state_(state), findings_(findings) {}

  // In order of preference. `failure` says that the finding is about the call's failure.
  [[nodiscard]] std::vector<Cause> causes_of(const Evidence& evidence, const Call& call, bool failure) const;
  void note(FindingId finding, const Evidence& evidence, const Call& call, bool failure);
  // With no buffer, the write is that of a refused kernel whose arguments are unknown.
  void note_missed_write(BufferId buffer, MissedWrite missed);
  void note_success(const Call& call);
  void note_freed(BufferId buffer) { missed_.erase(buffer); }

  // The outage or fault that makes this call fail, whatever its arguments.
  [[nodiscard]] std::optional<Cause> general_cause(const Call& call) const;
  // The latest that overlaps the range; one with no finding if there is none.
  [[nodiscard]] MissedWrite missed_write(BufferRange where) const;
  [[nodiscard]] bool failed_update_of(Handle graph) const { return failed_updates_.contains(graph); }
  [[nodiscard]] bool is_at_risk(Tick launch) const { return risks_.contains(launch); }
  // The finding that says why; none if there is none.
  [[nodiscard]] FindingId risk_of(Tick launch) const {
    return is_at_risk(launch) ? risks_.at(launch).finding : FindingId::none;
  }

 private:
  void add_failed_allocations(std::vector<Cause>& causes, Evidence::InvalidPointer pointer, const Call& call) const;

  const state::State& state_;
  const Findings& findings_;
  FindingId outage_ = FindingId::none;
  FindingId latest_fault_ = FindingId::none;
  FindingId broke_capture_ = FindingId::none;
  std::unordered_map<Handle, FindingId> faults_, failed_updates_;
  std::unordered_map<SiteId, FindingId> failed_allocations_;
  std::map<std::pair<const Library*, Handle>, FindingId> unset_handles_;
  std::unordered_map<BufferId, std::vector<MissedWrite>> missed_;
  MissedWrite missed_anywhere_;
  std::map<Evidence::Identity, FindingId> identities_;
  std::map<Tick, Cause> risks_;
};

}  // namespace cuaudit::rules
