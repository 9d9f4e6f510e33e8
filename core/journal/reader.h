// Reads the journals that audited processes leave.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "core/model/format_error.h"
#include "core/model/process_record.h"

namespace cuaudit::journal {

// Whether this is only the mark of a process that had no room for its journal.
bool is_unwritten(const std::filesystem::path& journal);

// The journals directly inside a folder, unwritten ones included, in order of name. None if the folder is gone.
std::vector<std::filesystem::path> journals_in(const std::filesystem::path& folder);

// A file that was cut off gives its whole entries, with `cut` set. Throws FormatError or std::system_error.
ProcessRecord read_journal(const std::filesystem::path& file);
ProcessRecord parse_journal(std::span<const std::byte> bytes);

// Deletes it with its cubins.
void remove_journal(const std::filesystem::path& journal);

}  // namespace cuaudit::journal
