// Turns a record's site ids into the places that a report shows.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "report/report.h"

namespace cuaudit::report {

// An empty site if the record has none by that id.
const Site& site_of(const ProcessRecord& record, SiteId id);

// Empty if the record has no kernel by that id.
std::string_view kernel_of(const ProcessRecord& record, KernelId id);

std::optional<Frame> location_of(const Site& site);

// Names the site's callers up to the one that tells it apart, but none that all of `beside` share with it. With nothing
// beside it, it names one.
std::optional<Place> place_of(const Site& site, std::span<const Site* const> beside = {});

PlacedHistory history_of(const ProcessRecord& record, const BufferHistory& history);

// Equal for one place in one build.
std::string place_key(const std::optional<Frame>& place);

// The folder given, or else the git checkout that encloses the working directory, or else that directory.
std::filesystem::path find_source_root(const std::string& option);

// These rewrite the paths that lie under the root.
void make_relative(std::string& file, const std::filesystem::path& root);
void make_relative(Site& site, const std::filesystem::path& root);

}  // namespace cuaudit::report
