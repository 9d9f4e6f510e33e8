// A kernel faulted.
#include <algorithm>

#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

std::string suspect_phrase(const RecentLaunch& suspect) {
  return suspect.graph ? "a kernel of this graph" : kernel_phrase(suspect.launch.kernel);
}

const Argument* null_pointer_in(const Launch& launch) {
  const auto found = std::find_if(launch.arguments.begin(), launch.arguments.end(), [](const Argument& each) {
    return (each.typed_pointer() || each.passing == Passing::untyped) && each.value == 0;
  });
  return found == launch.arguments.end() ? nullptr : &*found;
}

// The first suspect that another finding or a null pointer speaks against, or else the latest.
const RecentLaunch* likeliest(const RuleContext& context, std::span<const RecentLaunch* const> suspects) {
  for (const RecentLaunch* suspect : suspects) {
    if (context.causes.suspicion(suspect->site) != FindingId::none) return suspect;
  }
  for (const RecentLaunch* suspect : suspects) {
    if (null_pointer_in(suspect->launch) != nullptr) return suspect;
  }
  return suspects.empty() ? nullptr : suspects.back();
}

void describe(Finding& finding, const RecentLaunch& blamed, std::span<const RecentLaunch* const> suspects) {
  constexpr std::size_t listed = 6;
  if (!blamed.graph) finding.details.push_back(launch_detail(blamed.launch));
  const Argument* null = null_pointer_in(blamed.launch);
  if (null != nullptr && null->typed_pointer()) finding.details.push_back({argument_phrase(*null) + " is null"});
  if (suspects.size() == 1 || finding.cause != FindingId::none) return;
  for (const RecentLaunch* other : suspects.last(std::min(listed, suspects.size()))) {
    if (other != &blamed)
      finding.details.push_back({formatted("or it was {}, launched", suspect_phrase(*other)), other->site});
  }
  finding.help = "run with --deep to pin the fault to one kernel";
}

class KernelFault final : public Check {
  void on_fault(RuleContext& context, std::span<const RecentLaunch* const> suspects) override {
    const auto* current = std::get_if<Launch>(&context.call.operation);
    const bool waited = current != nullptr && current->outcome;
    const Status status = waited ? current->outcome.value_or(Status::unknown) : context.call.status;
    const RecentLaunch* blamed = waited && !suspects.empty() ? suspects.back() : likeliest(context, suspects);
    const SiteId site = blamed != nullptr ? blamed->site : context.call.site;
    const FindingId suspicion = context.causes.suspicion(site);

    context.causes.fault = context.raise({Rule::kernel_fault, site}, [&](Finding& finding) {
      finding.message = formatted("{} faulted with {}", blamed != nullptr ? suspect_phrase(*blamed) : "earlier work",
                                  status_name(status));
      finding.help = "check the kernel's indices against its buffers; compute-sanitizer gives the line inside it";
      finding.cause = suspicion;
      if (blamed != nullptr) {
        finding.kernel = blamed->launch.kernel;
        if (suspicion == FindingId::none && null_pointer_in(blamed->launch) != nullptr) {
          finding.cause = context.causes.failed_allocation();
          finding.uses_cause = finding.cause != FindingId::none;
        }
        describe(finding, *blamed, waited ? suspects.last(1) : suspects);
      }
      if (!waited)
        finding.details.push_back({formatted("{} only reported it,", api_name(context.call)), context.call.site});
    });
    if (suspicion != FindingId::none && context.findings.at(suspicion).rule != Rule::shallow_copy)
      context.findings.escalate(suspicion, {"the kernel then faulted with " + status_name(status)});
  }
};

}  // namespace

constinit const RuleDefinition kernel_fault{
    .rule = Rule::kernel_fault,
    .explanation =
        {
            .summary = "A kernel faulted while it ran.",
            .details =
                "The call that returns the error is innocent, so the finding is placed at the launch. If several "
                "launches have not been waited for, it is placed at the likeliest and lists the others; --deep pins "
                "it to one. It is an error even if the program read the status.",
            .faulty = "poke<<<1, 1>>>(d, n);  // writes d[n * n]\n",
            .fixed = "poke<<<1, 1>>>(d, n - 1);\n",
        },
    .make = make<KernelFault>,
};

}  // namespace cuaudit::rules
