// Turns a record's site ids into the places that a report shows.
#pragma once

#include <filesystem>
#include <optional>

#include "report/report.h"

namespace cuaudit::report {

// An empty site if the record has none by that id.
const Site& site_of(const ProcessRecord& record, SiteId id);

std::optional<Frame> place_of(const Site& site);
inline std::optional<Frame> place_of(const ProcessRecord& record, SiteId id) { return place_of(site_of(record, id)); }

PlacedHistory history_of(const ProcessRecord& record, const BufferHistory& history);

// The folder given, or else the git checkout that encloses the working directory, or else that directory.
std::filesystem::path find_source_root(const std::string& option);

// Rewrites the paths that lie under the root.
void make_relative(Site& site, const std::filesystem::path& root);

}  // namespace cuaudit::report
