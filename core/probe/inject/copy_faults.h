// The ways in which --inject spoils a copy. Each waits for the stream.
#pragma once

#include "core/model/operation.h"
#include "core/probe/driver/driver.h"

namespace cuaudit::probe {

// Moves only the first `bytes` of the first row.
void copy_only(const Copy& copy, Bytes bytes, CUstream stream);

void flip_bit(Address address, bool on_host, CUstream stream);

}  // namespace cuaudit::probe
