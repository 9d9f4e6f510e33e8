// A run in which no CUDA call was seen. The reporter raises it.
#include "core/rules/all.h"

namespace cuaudit::rules {

constinit const RuleDefinition nothing_audited{
    .explanation =
        {
            .summary = "No process of the run made a CUDA call that could be seen.",
            .details =
                "A run that checked nothing must not pass. The program may have taken a CPU path, or have been "
                "started in a way that drops LD_PRELOAD, such as sudo or a container. --allow-no-cuda accepts such a "
                "run.",
            .faulty = "cuaudit sudo ./app\n",
            .fixed = "sudo cuaudit ./app\n",
        },
};

}  // namespace cuaudit::rules
