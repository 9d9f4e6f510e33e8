#include "tests/binary/marks.h"

#include <algorithm>
#include <fstream>

#include "core/model/format.h"
#include "core/model/text.h"

namespace cuaudit::report {
namespace {

constexpr std::string_view marker = "// => ";

std::map<int, std::string> marked_lines() {
  std::map<int, std::string> lines;
  std::ifstream source(CALLS_SOURCE);
  int number = 1;
  for (std::string text; std::getline(source, text); number++) {
    if (text.find(marker) != std::string::npos) lines[number] = text;
  }
  return lines;
}

bool meets(const Site& site, std::string_view line) {
  const auto [verdicts, kernel] = split_once(line.substr(line.find(marker) + marker.size()), ' ');
  const auto accepted = split(verdicts, '|');
  return std::ranges::count(accepted, name_of(site.status)) == 1 && site.kernel == kernel && site.source == line;
}

}  // namespace

std::filesystem::path program(std::string_view flavour) { return formatted("{}/calls_{}", PROGRAMS, flavour); }

std::vector<std::string> flavours(std::string_view prefix) {
  std::vector<std::string> names;
  for (const std::string_view name : split(FLAVOURS, ',')) {
    if (name.starts_with(prefix)) names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> departures_from_marks(const std::vector<Site>& sites) {
  const auto marks = marked_lines();
  auto unmet = marks;
  std::vector<std::string> departures;
  for (const Site& site : sites) {
    const Frame& at = site.location;
    unmet.erase(at.line);
    if (at.file != CALLS_SOURCE || !marks.contains(at.line) || !meets(site, marks.at(at.line))) {
      departures.push_back(
          formatted("{}:{} gave {} '{}':{}", at.file, at.line, name_of(site.status), site.kernel, site.source));
    }
  }
  for (const auto& [line, text] : unmet) departures.push_back(formatted("line {} is missing:{}", line, text));
  return departures;
}

}  // namespace cuaudit::report
