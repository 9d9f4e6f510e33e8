// Calls fail because this process cannot use CUDA at all.
#include <utility>

#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

struct Outage {
  std::string_view what;
  std::string_view help;
};

constexpr Outage no_driver{
    "there is no NVIDIA driver",
    "install the driver, or give the container the GPU, and test the status of the first CUDA call"};

std::optional<Outage> outage_of(const RuleContext& context) {
  switch (context.call.status) {
    case Status::insufficient_driver:
      if (!context.call.reason.empty()) return no_driver;
      return Outage{"the driver is older than the program's CUDA runtime",
                    "update the driver, or build with an older toolkit"};
    case Status::stub_library:
      return Outage{"the toolkit's stub was loaded in place of the driver",
                    "take the stubs folder out of the library path"};
    case Status::no_device:
      return Outage{"no GPU is visible",
                    "check CUDA_VISIBLE_DEVICES and nvidia-smi, and test the status of the first CUDA call"};
    case Status::devices_unavailable:
      return Outage{"every GPU is busy or barred",
                    "check the compute mode in nvidia-smi, and who else is using the GPU"};
    case Status::system_not_ready:
    case Status::driver_mismatch:
    case Status::compat_unsupported:
      return Outage{"the driver's parts do not match or are not ready",
                    "reboot after a driver update, and check nvidia-smi"};
    case Status::not_initialized:
      if (context.state.conditions.forked) {
        return Outage{"this process was forked after CUDA had started",
                      "fork before the first CUDA call, or start the child with exec"};
      }
      return Outage{"the driver is not initialised", "call cuInit(0) first, and test its status"};
    default:
      return std::nullopt;
  }
}

class CudaUnavailable final : public Check {
  void on_failure(RuleContext& context) override {
    const Call& call = context.call;
    const std::optional<Outage> outage = outage_of(context);
    const bool follows = context.causes.outage != FindingId::none;
    // A copy that follows the first failure is a noop-copy.
    if (!outage || (follows && std::holds_alternative<Copy>(call.operation))) return;
    const bool works = std::holds_alternative<Launch>(call.operation) || std::holds_alternative<Fill>(call.operation);
    const FindingId id = context.diagnose({Rule::cuda_unavailable}, [&](Finding& finding) {
      const auto* launch = std::get_if<Launch>(&call.operation);
      const std::string failed =
          launch != nullptr ? kernel_phrase(launch->kernel) + " never ran" : formatted("{} failed", api_name(call));
      finding.message = follows ? failed : formatted("{}: {}", failed, outage->what);
      finding.details.push_back({formatted("{} returned {}", api_name(call), status_name(call.status))});
      if (!call.reason.empty()) finding.details.push_back({call.reason});
      finding.help = outage->help;
      finding.cause = context.causes.outage;
      finding.uses_cause = follows && works;
      // Freeing what was never allocated is the clean-up of any fallback.
      if (finding.failure && std::holds_alternative<Release>(call.operation)) finding.failure->benign = true;
    });
    if (!follows) context.causes.outage = id;
  }

  void on_driver_attempt(RuleContext& context, const DriverAttempt& attempt) override {
    attempt_ = context.raise({.rule = Rule::cuda_unavailable, .site = attempt.site}, [&](Finding& finding) {
      finding.level = Level::warning;
      finding.message = formatted("the program tried to start CUDA, but {}",
                                  attempt.failure.empty() ? "the driver found no usable GPU" : no_driver.what);
      if (!attempt.failure.empty()) finding.details.push_back({attempt.failure});
      finding.details.push_back({"its runtime is static and stripped, so its calls cannot be seen without a GPU"});
      finding.help = "run it on a GPU, or keep its symbols to learn which calls failed";
    });
  }

  void after_call(RuleContext& context) override {
    if (attempt_ != FindingId::none) context.findings.withdraw(std::exchange(attempt_, FindingId::none));
    // The driver API says "not initialised" until cuInit, and may work afterwards.
    if (context.call.succeeded() && std::holds_alternative<Allocate>(context.call.operation))
      context.causes.outage = FindingId::none;
  }

  FindingId attempt_ = FindingId::none;
};

}  // namespace

constinit const RuleDefinition cuda_unavailable{
    .rule = Rule::cuda_unavailable,
    .explanation =
        {
            .summary = "Calls fail because there is no usable driver or GPU.",
            .details =
                "Says whether the driver is missing, a stub or too old, no device is visible, or the process was "
                "forked after CUDA started. Every later failure folds under the first. A probe that is followed by a "
                "CPU fallback is only a note. A stripped program with a static runtime gets a warning, since only its "
                "attempt to load the driver can be seen.",
            .faulty = "cudaMalloc(&d, bytes);\n"
                      "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
            .fixed = "if (cudaMalloc(&d, bytes) != cudaSuccess) return run_on_cpu(in);\n"
                     "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
        },
    .make = make<CudaUnavailable>,
};

}  // namespace cuaudit::rules
