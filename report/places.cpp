#include "report/places.h"

#include <algorithm>

namespace cuaudit::report {
namespace {

namespace fs = std::filesystem;

void make_relative(std::string& file, const fs::path& root) {
  if (!file.starts_with('/')) return;
  const fs::path normal = fs::path(file).lexically_normal();
  const fs::path relative = normal.lexically_relative(root);
  file = relative.empty() || *relative.begin() == ".." ? normal : relative;
}

void make_relative(Frame& frame, const fs::path& root) {
  make_relative(frame.file, root);
  make_relative(frame.module, root);
}

}  // namespace

const Site& site_of(const ProcessRecord& record, SiteId id) {
  static const Site unknown;
  const auto found = record.sites.find(id);
  return found != record.sites.end() ? found->second : unknown;
}

std::optional<Frame> place_of(const Site& site) {
  const Frame& frame = site.location;
  if (frame.module.empty() && frame.file.empty() && frame.function.empty()) return std::nullopt;
  return frame;
}

PlacedHistory history_of(const ProcessRecord& record, const BufferHistory& stored) {
  PlacedHistory history{.memory = stored.memory, .size = stored.range.size, .omitted = stored.omitted};
  for (std::size_t i = 0; i < std::min<std::size_t>(stored.step_count, stored.steps.size()); i++) {
    const Step& step = stored.steps.at(i);
    history.steps.push_back({step, place_of(record, step.site)});
  }
  return history;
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

void make_relative(Site& site, const fs::path& root) {
  make_relative(site.location, root);
  for (Frame& caller : site.callers) make_relative(caller, root);
}

}  // namespace cuaudit::report
