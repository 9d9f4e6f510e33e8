#include "report/own_code.h"

#include <algorithm>
#include <map>

#include <utility>
#include "core/model/function_name.h"
#include "report/accept/suppressions.h"
#include "report/binary/symbolize/code_owner.h"
#include "report/places.h"

namespace cuaudit::report {
namespace {

// A function's parameters are left out, so that a pattern for a library does not match the user's functions that take
// its types.
bool is_skipped(const Frame& frame, std::span<const std::string> patterns) {
  return is_layer(frame) || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return (!frame.file.empty() && pattern_matches(pattern, frame.file)) ||
                  (frame.file.empty() && pattern_matches(pattern, frame.module)) ||
                  pattern_matches(pattern, qualified_name(frame.function));
         });
}

// Paths under the root have been made relative.
bool is_outside(const Frame& frame) {
  const std::string& path = frame.file.empty() ? frame.module : frame.file;
  return path.starts_with('/');
}

// It stays where it is if no frame is the user's.
void relocate(Site& site, const Options& options, bool root_is_project) {
  if (site.callers.empty()) return;
  std::vector<Frame> frames = std::move(site.callers);
  frames.insert(frames.begin(), site.location)->source = site.source;
  auto own = std::ranges::find_if(frames, [&](const Frame& frame) { return !is_skipped(frame, options.skip); });
  if (own == frames.end()) own = std::ranges::find_if_not(frames, is_layer);
  if (own == frames.end()) own = frames.begin();
  if (root_is_project && is_outside(*own)) {
    const auto inside = std::find_if(own, frames.end(), [&](const Frame& frame) {
      return !frame.file.empty() && !is_outside(frame) && !is_skipped(frame, options.skip);
    });
    if (inside != frames.end()) own = inside;
  }
  site.skipped.assign(frames.begin(), own);
  site.location = *own;
  site.source = std::exchange(site.location.source, {});
  site.callers.assign(std::next(own), frames.end());
}

// Among sites on one line, each is told from the one most like it by the first caller in which they differ.
void choose_via(ProcessRecord& record) {
  using Lines = std::vector<std::string>;
  std::map<Lines, std::vector<Site*>> by_lines;
  for (auto& [id, site] : record.sites) {
    Lines lines{place_key(site.location)};
    for (const Frame& caller : site.callers) {
      if (!caller.file.empty()) lines.push_back(place_key(caller));
    }
    by_lines[std::move(lines)].push_back(&site);
  }
  for (auto first = by_lines.begin(); first != by_lines.end() && std::next(first) != by_lines.end(); ++first) {
    const auto second = std::next(first);
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(first->first, second->first).in1 - first->first.begin());
    if (shared == 0) continue;
    for (const auto& neighbour : {first, second}) {
      for (Site* site : neighbour->second) site->via = std::max(site->via.value_or(0), shared - 1);
    }
  }
}

}  // namespace

void place_in_own_code(ProcessRecord& record, const Options& options, const std::filesystem::path& root) {
  // Otherwise the root is only the working folder.
  std::error_code ignored;
  const bool root_is_project = !options.source_root.empty() || std::filesystem::exists(root / ".git", ignored);
  for (auto& [id, site] : record.sites) {
    make_relative(site, root);
    relocate(site, options, root_is_project);
  }
  choose_via(record);
}

}  // namespace cuaudit::report
