// What a copy moved, as numbers.
#pragma once

#include <string>

#include "report/report.h"

namespace cuaudit::report {

// "4096 float32 values, all zeros"; empty if the site has no statistics.
std::string describe_statistics(const CopySite& site);
std::string describe_statistics(const Statistics& statistics, Element element, int digits);

// "float32: 1, 2.5, 3"; empty if the type is unknown or no bytes were kept.
std::string describe_first_values(const CopySite& site);

}  // namespace cuaudit::report
