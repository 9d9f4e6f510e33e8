// A call site whose status is never read. `cuaudit scan` raises it.
#include "core/rules/all.h"

namespace cuaudit::rules {

constinit const RuleDefinition discarded_status{
    .explanation =
        {
            .summary = "The status of a call is never read, or no check follows a launch.",
            .details =
                "`cuaudit scan` finds these in a binary without running it. The call may never have failed yet; when "
                "it does, nothing will say so.",
            .faulty = "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
            .fixed = "check(cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice));\n",
        },
};

}  // namespace cuaudit::rules
