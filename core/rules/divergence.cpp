// Two logged runs differ. `cuaudit diff` raises it.
#include "core/rules/all.h"

namespace cuaudit::rules {

constinit const RuleDefinition divergence{
    .explanation =
        {
            .summary = "This is the first launch or copy whose output differs between two runs.",
            .details =
                "`cuaudit diff` compares two call logs, and says whether the uploaded data differed, an argument or a "
                "launch's shape differed, the same inputs gave another output, a copy did not deliver its source, the "
                "programs made different calls, or they ended differently. Addresses, lines and the interleaving of "
                "threads and streams give no finding.",
            .faulty = "partial[t] = in[i];\n"
                      "if (t < 128) partial[t] += partial[t + 128];\n",
            .fixed = "partial[t] = in[i];\n"
                     "__syncthreads();\n"
                     "if (t < 128) partial[t] += partial[t + 128];\n",
        },
};

}  // namespace cuaudit::rules
