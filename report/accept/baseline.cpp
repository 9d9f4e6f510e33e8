#include "report/accept/baseline.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/model/format.h"
#include "core/model/text.h"
#include "report/formats/formats.h"

namespace cuaudit::report {
namespace {

using nlohmann::json;

json parse_report(std::string_view text) {
  // Each costs the parser about a hundred bytes, and a real report spends more than thirty on each.
  constexpr std::ptrdiff_t container_limit = Baseline::size_limit / 32;
  if (std::count_if(text.begin(), text.end(), [](char c) { return c == '[' || c == '{'; }) > container_limit) {
    throw std::invalid_argument(formatted("it has more than {} arrays and objects", container_limit));
  }
  json report;
  try {
    report = json::parse(text);
  } catch (const json::exception& error) {
    throw std::invalid_argument(formatted("not JSON in UTF-8: {}", trim(split_once(error.what(), ']').second)));
  }
  if (!report.is_object() || !report["schema"].is_number_integer() || !report["findings"].is_array()) {
    throw std::invalid_argument("not a report made by --json: it needs \"schema\" and \"findings\"");
  }
  if (report["schema"] != json_schema_version) {
    throw std::invalid_argument(
        formatted("it has schema {}, and this cuaudit reads schema {}", report["schema"].dump(), json_schema_version));
  }
  return report;
}

std::string text_of(const json& finding, const char* key) {
  const auto field = finding.find(key);
  return field != finding.end() && field->is_string() ? std::string(trim(field->get_ref<const std::string&>())) : "";
}

}  // namespace

Baseline::Baseline(std::string_view json_text) {
  json report = parse_report(json_text);
  for (const char* list : {"findings", "accepted"}) {
    std::size_t position = 0;
    for (const json& finding : report[list]) {
      position++;
      const std::string fingerprint = text_of(finding, "fingerprint");
      const auto level = value_named<Level>(text_of(finding, "severity"));
      if (fingerprint.empty() || !level) {
        throw std::invalid_argument(formatted("entry {} of \"{}\" needs a fingerprint and a severity", position, list));
      }
      // A suppressed finding comes back once its suppression is removed.
      if (text_of(finding, "accepted_by") != name_of(Acceptance::suppression)) levels_[fingerprint] = *level;
    }
  }
}

bool Baseline::accepts(const Diagnostic& entry) const {
  const auto known = levels_.find(entry.fingerprint);
  return known != levels_.end() && (known->second != Level::note || entry.level == Level::note);
}

}  // namespace cuaudit::report
