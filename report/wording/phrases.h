// Places, counts and histories in words, for every format. The user's text is left unescaped.
#pragma once

#include <string>

#include "report/report.h"

namespace cuaudit::report {

// "1 copy", "2 copies". The plural is the singular with an s unless it is given.
std::string counted(std::uint64_t count, std::string_view one, std::string_view many = {});

// "main.cu:41", or "app+0x1a2b" without debug information.
std::string brief_place(const std::optional<Frame>& place);

// "util.h:7 via main.cu:41", with the outermost of its callers.
std::string brief_place(const std::optional<Place>& place);

// "src/main.cu:41 in run()". A template's name can fill a screen.
std::string full_place(const Frame& place, std::size_t longest_name = 100);

// The message, marked if it stems from --inject.
// Where a finding is shown, and the text of that line: inside the kernel if that is known, and otherwise at the call.
// The place is empty if the finding has none.
struct ShownLine {
  std::string place;
  int line = 0;
  std::string_view source;
};
ShownLine shown_line(const Diagnostic& entry);

std::string headline(const Diagnostic& entry);

// "`density` ", or nothing if there is no name.
std::string quoted_name(std::string_view name);

// "lambda 2 of `advect`", for a kernel that a layer made of it. Empty for any other kernel.
std::string lambda_phrase(std::string_view kernel);

// "uploaded", or "given to kernel `scale`".
std::string action_phrase(const PlacedStep& step);

std::string describe(const Remark& remark);
std::string describe(const PlacedStep& step);
std::string describe(const CopyCounts& counts);
std::string describe(const ProcessInfo& process);

// A title, and then an indented line for the allocation and each of the `limit` latest steps, the latest first.
std::vector<std::string> history_lines(const PlacedHistory& history, std::size_t limit = SIZE_MAX);

// "buffer of 4.0 MiB".
std::string buffer_title(const PlacedHistory& history);

}  // namespace cuaudit::report
