// Digests of host memory that begin at once, on the pool.
#pragma once

#include "core/probe/verify/digest_task.h"

namespace cuaudit::probe {

std::shared_ptr<DigestTask> start_immediate(Method method, const Endpoint& end, const Shape& shape,
                                            const std::shared_ptr<Scratch>& scratch, CUstream stream);

}  // namespace cuaudit::probe
