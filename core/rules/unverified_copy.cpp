// A copy that succeeded was not verified. The reporter raises it, under --require-verified.
#include "core/rules/all.h"

namespace cuaudit::rules {

constinit const RuleDefinition unverified_copy{
    .explanation =
        {
            .summary = "Under --require-verified, a copy succeeded and could not be verified.",
            .details = "Nothing is known to be wrong with the copy, but there is no proof that it arrived. The finding "
                       "gives the "
                       "reason, such as a program that ends before the copy does. Copies that failed or whose ends "
                       "differ have "
                       "findings of their own.",
            .faulty = "cudaMemcpyAsync(d, in, bytes, cudaMemcpyHostToDevice, s);\n"
                      "_exit(0);\n",
            .fixed = "cudaMemcpyAsync(d, in, bytes, cudaMemcpyHostToDevice, s);\n"
                     "cudaStreamSynchronize(s);\n"
                     "_exit(0);\n",
        },
};

}  // namespace cuaudit::rules
