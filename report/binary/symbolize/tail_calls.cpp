#include "report/binary/symbolize/tail_calls.h"

namespace cuaudit::report {
namespace {

constexpr std::size_t most_functions = 32;

struct Chain {
  Offset function = 0;
  std::vector<Offset> jumps;
};

}  // namespace

std::vector<Offset> tail_calls_between(Binary& binary, Offset function,
                                       const std::function<bool(const Callee&)>& wanted) {
  std::vector<Chain> chains{{function}};
  std::vector<Offset> found;
  for (std::size_t i = 0; i < std::min(chains.size(), most_functions); i++) {
    for (const Instruction& instruction : binary.listing(chains[i].function)) {
      if (instruction.op == Op::call || !binary.is_call_or_tail_call(instruction)) continue;
      std::vector<Offset> jumps = chains[i].jumps;
      jumps.insert(jumps.begin(), instruction.next());
      const Callee callee = binary.callee_of(instruction);
      if (wanted(callee)) {
        if (!found.empty()) return {};
        found = std::move(jumps);
      } else if (callee.body) {
        chains.push_back({*callee.body, std::move(jumps)});
      }
    }
  }
  return found;
}

}  // namespace cuaudit::report
