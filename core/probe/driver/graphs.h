// Reads what a graph does to memory, whether it was captured or built node by node.
#pragma once

#include "core/model/operation.h"

namespace cuaudit::probe {

void read_graph(GraphBuild& build, Handle graph, int device);

}  // namespace cuaudit::probe
