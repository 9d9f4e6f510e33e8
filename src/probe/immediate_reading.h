// Readings of host memory that begin at once, on the pool.
#pragma once

#include "probe/reading.h"

namespace cuaudit::probe {

std::shared_ptr<Reading> start_immediate(Method method, const End& end, const Shape& shape,
                                         const std::shared_ptr<Scratch>& scratch, CUstream stream);

}  // namespace cuaudit::probe
