#include "report/places.h"

#include <algorithm>

#include "core/model/format.h"

namespace cuaudit::report {

namespace fs = std::filesystem;

const Site& site_of(const ProcessRecord& record, SiteId id) {
  static const Site unknown;
  const auto found = record.sites.find(id);
  return found != record.sites.end() ? found->second : unknown;
}

std::string_view kernel_of(const ProcessRecord& record, KernelId id) {
  const std::size_t index = raw(id) - std::size_t{1};
  return index < record.kernels.size() ? std::string_view(record.kernels[index]) : "";
}

std::optional<Frame> location_of(const Site& site) {
  const Frame& frame = site.location;
  if (frame.module.empty() && frame.file.empty() && frame.function.empty()) return std::nullopt;
  return frame;
}

std::optional<Place> place_of(const Site& site, std::span<const Site* const> beside) {
  const std::optional<Frame> location = location_of(site);
  if (!location) return std::nullopt;
  Place place{*location};
  for (const Frame& caller : site.callers) {
    const auto shares_caller = [&](const Site* other) {
      return std::ranges::any_of(
          other->callers, [&](const Frame& each) { return each.line == caller.line && each.file == caller.file; });
    };
    if (caller.file.empty()) continue;
    if (beside.empty() ? !place.via.empty() : std::ranges::all_of(beside, shares_caller)) break;
    place.via.push_back(caller);
  }
  // With no other site on the line, a wrapper's caller is most likely the first in another file.
  const auto elsewhere =
      std::ranges::find_if(place.via, [&](const Frame& each) { return each.file != location->file; });
  const std::size_t telling = site.via.value_or(static_cast<std::size_t>(elsewhere - place.via.begin()));
  place.via.resize(std::min(place.via.size(), telling + 1));
  return place;
}

PlacedHistory history_of(const ProcessRecord& record, const BufferHistory& history) {
  const auto steps = std::span(history.steps).first(std::min<std::size_t>(history.step_count, history.steps.size()));
  std::vector<const Site*> sites;
  for (const Step& step : steps) sites.push_back(&site_of(record, step.site));
  if (sites.size() == 1) sites.clear();

  PlacedHistory placed{.memory = history.memory, .size = history.range.size, .omitted = history.omitted};
  for (const Step& step : steps) {
    const Site& site = site_of(record, step.site);
    const std::string label = site.label.is_range ? "" : site.label.text;
    placed.steps.push_back({step, place_of(site, sites), std::string(kernel_of(record, step.kernel)), label});
    if (step.action == Action::allocated) placed.name = label;
  }
  // What a kernel changed is known only after later calls.
  std::stable_sort(placed.steps.begin(), placed.steps.end(),
                   [](const PlacedStep& a, const PlacedStep& b) { return a.step.first < b.step.first; });
  return placed;
}

std::string place_key(const std::optional<Frame>& place) {
  if (!place) return {};
  if (place->file.empty()) return formatted("{}+{:x}", place->module, place->offset);
  return formatted("{}:{}", place->file, place->line);
}

fs::path find_source_root(const std::string& option) {
  if (!option.empty()) return (fs::absolute(option) / "").lexically_normal().parent_path();
  std::error_code ignored;  // the program may have removed the working directory
  fs::path here = fs::current_path(ignored);
  for (fs::path folder = here; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return folder;
  }
  return here;
}

void make_relative(std::string& file, const fs::path& root) {
  if (!file.starts_with('/')) return;
  if (file.find("/.") != std::string::npos || file.find("//") != std::string::npos)
    file = fs::path(file).lexically_normal();
  const std::string prefix = root / "";
  if (prefix.starts_with('/') && file.starts_with(prefix)) file.erase(0, prefix.size());
}

void make_relative(Site& site, const fs::path& root) {
  const auto rewrite = [&](Frame& frame) {
    make_relative(frame.file, root);
    make_relative(frame.module, root);
  };
  rewrite(site.location);
  std::ranges::for_each(site.callers, rewrite);
  std::ranges::for_each(site.native, rewrite);
}

}  // namespace cuaudit::report
