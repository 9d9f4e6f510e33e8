#include "report/binary/status/call_status.h"

#include <set>

namespace cuaudit::report {
namespace {

constexpr std::size_t most_calls = 256;

struct Arrival {
  Instruction call;
  RegSet holders{Reg::rax};
};

}  // namespace

StatusUse status_of_call(Binary& binary, References& references, const Instruction& call) {
  StatusUse use = StatusUse::ignored;
  std::vector<Arrival> arrivals{{call}};
  std::set<std::pair<Offset, RegSet>> left;
  for (std::size_t i = 0; i < arrivals.size() && use != StatusUse::read; i++) {
    if (i == most_calls) return StatusUse::unknown;
    const auto [site, holders] = arrivals[i];
    const FlowResult flow =
        site.op == Op::call ? follow_status(binary, site.next(), holders) : FlowResult{.returned = holders};
    use = either(use, FlowResult{flow.read, flow.unsure}.use());
    if (flow.read || flow.returned.empty()) continue;

    const std::optional<bool> has_result = binary.returns_in_rax(site.address);
    if (has_result == false) continue;
    const auto entry = references.entry_of(site.address);
    if (entry && !left.emplace(*entry, flow.returned).second) continue;
    const auto callers = entry ? references.calls_of_function(*entry) : std::vector<Instruction>();
    for (const Instruction& caller : callers) arrivals.push_back({caller, flow.returned});
    if (callers.empty() || references.escapes(*entry)) {
      // A function that hands its status to callers out of sight has done its part.
      use = either(use, has_result && flow.returned.has(Reg::rax) ? StatusUse::read : StatusUse::unknown);
    }
  }
  return use;
}

}  // namespace cuaudit::report
