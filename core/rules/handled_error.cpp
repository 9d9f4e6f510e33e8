// A failure that the program read. The reporter raises it in place of the failure's own rule.
#include "core/rules/all.h"

namespace cuaudit::rules {

constinit const RuleDefinition handled_error{
    .explanation =
        {
            .summary = "A call failed, and the program read its status.",
            .details = "It never fails a run. If the program goes on to use what the call should have produced, or it "
                       "was a download that is never made again, the failure "
                       "keeps its own rule, as a warning.",
            .faulty = "while (cudaMalloc(&d, bytes) != cudaSuccess) bytes /= 2;\n",
            .fixed = "cudaMemGetInfo(&free_bytes, &total);\n"
                     "check(cudaMalloc(&d, std::min(bytes, free_bytes / 2)));\n",
        },
};

}  // namespace cuaudit::rules
