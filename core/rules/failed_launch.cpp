// A launch was refused.
#include <algorithm>

#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

struct Refusal {
  std::string why;
  std::string fix;
};

std::optional<Refusal> too_long(std::string_view what, Dim3 size, Dim3 limit) {
  for (const auto& [axis, member] : {std::pair('x', &Dim3::x), std::pair('y', &Dim3::y), std::pair('z', &Dim3::z)}) {
    if (limit.*member == 0 || size.*member <= limit.*member) continue;
    return Refusal{
        formatted("a {} of {} in {} exceeds this GPU's limit of {}", what, size.*member, axis, limit.*member),
        formatted("keep the {}'s {} at or below {}", what, axis, limit.*member)};
  }
  return std::nullopt;
}

Refusal refusal_of(const Launch& launch, Status status) {
  const LaunchLimits limits = launch.limits.value_or(LaunchLimits{});
  const std::uint64_t threads = launch.block.volume();
  if (status == Status::no_kernel_image || status == Status::invalid_device_function ||
      status == Status::unsupported_ptx) {
    const std::string target = limits.architecture != 0 ? formatted("sm_{}", limits.architecture) : "native";
    return {"the binary holds no code that this GPU and driver can run", "build with -arch=" + target};
  }
  if (launch.grid.volume() == 0)
    return {"the grid has no blocks", "round the number of blocks up, or skip the launch when there is no work"};
  if (threads == 0) return {"the block has no threads", "give the block at least one thread"};
  for (const auto& [limit, whose] :
       {std::pair(limits.threads, "GPU's"), std::pair(limits.kernel_threads, "kernel's")}) {
    if (limit == 0 || threads <= limit) continue;
    return {formatted("a block of {} threads exceeds this {} limit of {}", threads, whose, limit),
            formatted("use at most {} threads a block", limit)};
  }
  if (auto refusal = too_long("block", launch.block, limits.block)) return *refusal;
  if (auto refusal = too_long("grid", launch.grid, limits.grid)) return *refusal;
  if (limits.shared != 0 && launch.shared > limits.shared) {
    return {formatted("{} of dynamic shared memory exceeds this kernel's limit of {}", exact_size(launch.shared),
                      limits.shared),
            launch.shared <= limits.shared_opt_in
                ? "opt in with cudaFuncSetAttribute(cudaFuncAttributeMaxDynamicSharedMemorySize)"
                : formatted("use at most {} bytes of shared memory", limits.shared_opt_in)};
  }
  if (status == Status::invalid_handle)
    return {"its stream or function is not valid here", "launch on a live stream of the current device"};
  if (status == Status::cooperative_too_large)
    return {"the blocks of a cooperative launch do not all fit on the GPU", "size the grid by the kernel's occupancy"};
  return {"the launch was refused", "correct the launch"};
}

class FailedLaunch final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!context.undiagnosed_failure()) return;
    const Call& call = context.call;
    const auto given = std::find_if(kernel.pointers.begin(), kernel.pointers.end(), [](const BoundArgument& each) {
      return each.buffer != nullptr && each.may_write();
    });
    context.diagnose({Rule::failed_launch}, [&](Finding& finding) {
      finding.message = kernel_phrase(kernel.launch.kernel) + " never ran";
      if (given != kernel.pointers.end()) context.show_history(finding, *given->buffer);
      if (is_sticky(call.status)) {
        finding.cause = context.causes.fault;
        add_status(finding, call);
        return;
      }
      const Refusal refusal = refusal_of(kernel.launch, call.status);
      finding.details.push_back({formatted("{} ({})", refusal.why, status_name(call.status))});
      finding.details.push_back(launch_detail(kernel.launch));
      if (!call.reason.empty()) finding.details.push_back({"the driver says: " + call.reason});
      finding.help = refusal.fix + (kernel.launch.chevrons ? ", and test cudaGetLastError() after the launch"
                                                           : ", and test the status");
      context.fold_with_same(finding, std::hash<std::string>()(refusal.why));
    });
  }
};

}  // namespace

constinit const RuleDefinition failed_launch{
    .rule = Rule::failed_launch,
    .explanation =
        {
            .summary = "A kernel was refused and never ran.",
            .details =
                "Names the limit that was broken, or the architecture to build for. A <<<>>> launch reports this only "
                "through cudaGetLastError: cudaDeviceSynchronize succeeds. A refusal that the program reads and "
                "recovers from, as an autotuner does, is a note.",
            .faulty = "scale<<<blocks, 2048>>>(d, n);\n"
                      "cudaDeviceSynchronize();\n",
            .fixed = "scale<<<blocks, 1024>>>(d, n);\n"
                     "if (cudaGetLastError() != cudaSuccess) return fail(\"launch\");\n",
        },
    .make = make<FailedLaunch>,
};

}  // namespace cuaudit::rules
