// The table in .gcc_except_table that says where each call of a function goes if it throws.
#pragma once

#include "report/binary/elf/libelf_file.h"

namespace cuaudit::report {

// `table` is that of one function. `call` and the result count from the function's start. Code that only runs
// destructors is no catch.
std::optional<Offset> catch_in(ByteSpan table, Offset call);

}  // namespace cuaudit::report
