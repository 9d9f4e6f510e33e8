// Calls fail because this process cannot use CUDA at all.
#include <utility>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

using facts::Outage;

std::optional<Outage> outage_of(const RuleContext& context) {
  switch (context.call.status) {
    case Status::insufficient_driver:
      return context.call.reason.empty() ? Outage::old_driver : Outage::no_driver;
    case Status::library_failure:
      return context.call.reason.empty() ? std::nullopt : std::optional(Outage::no_driver);
    case Status::unloading:
      return Outage::shut_down;
    case Status::stub_library:
      return Outage::stub_library;
    case Status::no_device:
      return Outage::no_device;
    case Status::devices_unavailable:
      return Outage::devices_busy;
    case Status::system_not_ready:
    case Status::driver_mismatch:
    case Status::compat_unsupported:
      return Outage::driver_not_ready;
    case Status::not_initialized:
      return context.state.conditions.forked ? Outage::forked : Outage::not_initialized;
    // These have other causes once CUDA has started.
    case Status::unknown:
    case Status::operating_system:
    case Status::mps_connection_failed:
      return context.call.context == Handle{} && context.state.contexts.empty() && !context.call.injected
                 ? std::optional(Outage::failed_to_start)
                 : std::nullopt;
    default:
      return std::nullopt;
  }
}

class CudaUnavailable final : public Check {
  void on_failure(RuleContext& context) override {
    const Operation& operation = context.call.operation;
    const std::optional<Outage> outage = outage_of(context);
    const bool first = !context.fails_as_consequence();
    // A copy that follows the first failure is a noop-copy.
    if (!outage || (!first && is_any<Copy>(operation))) return;
    context.diagnose({.rule = Rule::cuda_unavailable,
                      .facts = facts::CudaUnavailable{*outage, first, is_any<Launch>(operation)},
                      // Freeing what was never allocated is the clean-up of any fallback.
                      .benign = is_any<Release>(operation),
                      .evidence = {.outage = true}});
  }

  void on_driver_attempt(RuleContext& context, const DriverAttempt& attempt) override {
    attempt_ = context.raise({.rule = Rule::cuda_unavailable,
                              .facts = facts::DriverNotStarted{attempt.failure},
                              .site = attempt.site,
                              .level = Level::warning});
  }

  void after_call(RuleContext& context) override {
    if (attempt_ != FindingId::none) context.withdraw(std::exchange(attempt_, FindingId::none));
  }

  FindingId attempt_ = FindingId::none;
};

}  // namespace

constinit const RuleDefinition cuda_unavailable{
    .explanation =
        {
            .summary = "Calls fail because there is no usable driver or GPU.",
            .details =
                "Says whether the driver is missing, a stub or too old, no device is visible, or the process was "
                "forked after CUDA started. Every later failure folds under the first. A probe that is followed by a "
                "CPU fallback is only a note, unless nothing reads its status. A stripped program with a static "
                "runtime gets a warning, since only its "
                "attempt to load the driver can be seen.",
            .faulty = "cudaMalloc(&d, bytes);\n"
                      "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
            .fixed = "if (cudaMalloc(&d, bytes) != cudaSuccess) return run_on_cpu(in);\n"
                     "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
        },
    .make = make<CudaUnavailable>,
};

}  // namespace cuaudit::rules
