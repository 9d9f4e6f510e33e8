// The formats of a report. Each has its own file.
#pragma once

#include <string>

#include "core/model/options.h"
#include "report/report.h"

namespace cuaudit::report {

inline constexpr int json_schema_version = 1;

std::string to_text(const Report& report, const Options& options);
std::string to_coloured_text(const Report& report, const Options& options);
std::string to_json(const Report& report, const Options& options);
std::string to_sarif(const Report& report, const Options& options);
std::string to_junit(const Report& report, const Options& options);
std::string to_html(const Report& report, const Options& options);

}  // namespace cuaudit::report
