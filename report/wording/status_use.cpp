#include "report/wording/status_use.h"

#include <algorithm>

#include "core/model/apis.h"
#include "core/model/libraries.h"
#include "report/places.h"

namespace cuaudit::report {
namespace {

StatusUse use_at_call(const ProcessRecord& record, const Finding& finding) {
  if (site_of(record, finding.site).in_library) return StatusUse::read;
  const bool returns_none = finding.failure->chevrons || is_legacy_blas(finding.failure->api);
  const StatusUse use = returns_none ? StatusUse::ignored : site_of(record, finding.site).status;
  // A framework's allocator stores the status, clears the last error, and raises its own exception later.
  const bool cleared =
      std::holds_alternative<facts::AllocationFailed>(finding.facts) && !finding.failure->readers.empty();
  return use == StatusUse::unknown && cleared ? StatusUse::read : use;
}

std::optional<SiteId> reader_with(const ProcessRecord& record, const Failure& failure, StatusUse use) {
  const auto found = std::find_if(failure.readers.begin(), failure.readers.end(),
                                  [&](SiteId reader) { return site_of(record, reader).status == use; });
  return found != failure.readers.end() ? std::optional(*found) : std::nullopt;
}

bool is_launch(const Failure& failure) {
  const ApiInfo* api = api_named(failure.api);
  return failure.chevrons || (api != nullptr && api->has(trait::launches));
}

Remark describe_ignored(const ProcessRecord& record, const Failure& failure) {
  if (!failure.readers.empty()) {
    return {"the error was never tested: it was fetched and thrown away",
            place_of(site_of(record, failure.readers.front()))};
  }
  if (is_launch(failure)) return {"the error was never read; cudaDeviceSynchronize does not report a refused launch"};
  return {"the error was never read"};
}

}  // namespace

StatusUse status_use(const ProcessRecord& record, const Finding& finding) {
  const StatusUse own = use_at_call(record, finding);
  for (const StatusUse use : {StatusUse::read, StatusUse::unknown}) {
    if (own == use || reader_with(record, *finding.failure, use)) return use;
  }
  return StatusUse::ignored;
}

Remark describe_status_use(const ProcessRecord& record, const Finding& finding, bool went_on) {
  if (site_of(record, finding.site).in_library) return {"one of NVIDIA's libraries made this call"};
  const StatusUse use = status_use(record, finding);
  if (use == StatusUse::ignored) return describe_ignored(record, *finding.failure);
  if (use == StatusUse::unknown) return {"the analysis could not tell whether the program reads this error"};
  Remark remark{went_on ? "the program went on as if the call had worked, though it read the error"
                        : "the program read the error"};
  if (use_at_call(record, finding) != StatusUse::read) {
    remark.at = place_of(site_of(record, *reader_with(record, *finding.failure, StatusUse::read)));
  }
  return remark;
}

}  // namespace cuaudit::report
