// Reads what a graph does to memory, whether it was captured or built node by node.
#pragma once

#include "core/decode/request.h"
#include "core/model/operation.h"

namespace cuaudit::probe {

void read_graph(GraphBuild& build, Handle graph, int device);

// Adds what the driver knows to the node that an edit has put in.
void complete_edit(GraphBuild& edit, const decode::KernelCall& kernel, int device);

}  // namespace cuaudit::probe
