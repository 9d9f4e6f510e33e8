#include "report/wording/values.h"

#include "core/model/format.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {

std::string describe_statistics(const CopySite& site) {
  const CopyValues& values = site.values;
  if (values.statistics.count == 0) return {};
  return (values.bytes / width_of(values.element) > values.statistics.count ? "the first " : "") +
         describe_statistics(values.statistics, values.element, 6);
}

std::string describe_statistics(const Statistics& statistics, Element element, int digits) {
  std::vector<std::string> parts{counted(statistics.count, formatted("{} value", name_of(element)))};
  if (statistics.zeros == statistics.count) return parts.front() + ": all zeros";
  if (plus(statistics.nans, statistics.infinities) < statistics.count)
    parts.front() += formatted(" from {0:.{3}g} to {1:.{3}g}, mean {2:.{3}g}", statistics.minimum, statistics.maximum,
                               statistics.mean, digits);
  if (statistics.zeros != 0) parts.push_back(counted(statistics.zeros, "zero"));
  if (statistics.nans != 0) parts.push_back(counted(statistics.nans, "NaN"));
  if (statistics.infinities != 0) parts.push_back(counted(statistics.infinities, "infinity", "infinities"));
  return joined(parts, ", ");
}

std::string describe_first_values(const CopySite& site) {
  const Element element = site.values.element;
  std::vector<std::string> numbers;
  for (std::size_t i = 0; element != Element::unknown && i < site.first_bytes.size() / width_of(element); i++)
    numbers.push_back(format_number(element, bits_at(site.first_bytes, element, i)));
  return numbers.empty() ? "" : formatted("{}: {}", name_of(element), joined(numbers, ", "));
}

}  // namespace cuaudit::report
