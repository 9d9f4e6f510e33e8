// How audited processes tell their reporter that they exist and which files they run, through a local socket.
//
// A journal can be deleted or never made, and a binary can be deleted or rebuilt before the report. The reporter
// notices the first by the list of processes, and survives the second by holding each binary open.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cuaudit::journal {

// The socket is named after the folder of the journals. Returns its descriptor, or -1. It allocates nothing.
int open_registry(std::string_view folder);

// The descriptor under which a bare preload's reporter gets it.
inline constexpr int inherited_registry = 3;

// These do nothing if no reporter on this machine listens.
void register_process(const std::filesystem::path& journal);
void register_module(const std::filesystem::path& journal, const std::string& path, const std::filesystem::path& file);

struct Registration {
  std::string journal;  // its file name
  std::string module;   // empty for the process itself
  int file = -1;        // the module's; the receiver closes it
};

// Waits for the next. Empty once the socket has been shut down and has none left.
std::optional<Registration> receive_registration(int registry);

}  // namespace cuaudit::journal
