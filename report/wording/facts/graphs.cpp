// The wording of findings about graphs.
#include "core/model/format.h"
#include "report/wording/facts/terms.h"

namespace cuaudit::report {

Wording word(const Subject& subject, const facts::FreedHostBlock& facts) {
  return {formatted("the captured copy's {} is a heap block that was freed before the graph ran", name_of(facts.role)),
          {{"a graph keeps the address, and copies at each launch"},
           subject.remark("the graph was launched", facts.launched)},
          "keep the host memory for as long as the graph is used"};
}

Wording word(const Subject& subject, const facts::UncapturedLaunch& facts) {
  return {kernel_phrase(subject) + " ran during a capture, on a stream that was not captured",
          {subject.remark("it shares data with the graph, but is not part of its launch", facts.launched)},
          "launch it on the stream that is being captured"};
}

Wording word(const Subject& /*subject*/, const facts::StaleGraph& /*facts*/) {
  return {"the graph is launched as it was before its update failed",
          {},
          "instantiate the graph again when an update fails"};
}

}  // namespace cuaudit::report
