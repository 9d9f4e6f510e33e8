// The wording of launches that were refused, or were given what they cannot use.
#include <bit>

#include "core/model/format.h"
#include "report/wording/facts/terms.h"

namespace cuaudit::report {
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

Refusal refusal_of(const facts::LaunchCall& launch, const LaunchLimits& limits, Status status) {
  if (is_missing_code(status)) {
    const std::string target = limits.architecture != 0 ? formatted("sm_{}", limits.architecture) : "native";
    return {"the binary holds no code that this GPU and driver can run", "build with -arch=" + target};
  }
  const std::uint64_t threads = launch.block.volume();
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

}  // namespace

Wording word(const Subject& subject, const facts::LaunchRefused& facts) {
  Wording wording{kernel_phrase(subject) + " never ran"};
  if (is_sticky(subject.status())) return subject.with_status(std::move(wording));
  const Refusal refusal = refusal_of(facts.launch, facts.limits, subject.status());
  wording.details = {{formatted("{} ({})", refusal.why, status_name(subject.status()))},
                     describe_launch(subject, facts.launch)};
  if (!subject.reason().empty()) wording.details.push_back({"the driver says: " + subject.reason()});
  const bool chevrons = subject.finding.failure && subject.finding.failure->chevrons;
  wording.help = refusal.fix + (chevrons ? ", and test cudaGetLastError() after the launch" : ", and test the status");
  return wording;
}

Wording word(const Subject& subject, const facts::HostPointer& facts) {
  const Argument& argument = facts.argument;
  return {kernel_phrase(subject) + " is given a host pointer, which this GPU cannot use",
          {{formatted("{} points at {} memory", argument_phrase(argument), name_of(argument.memory))},
           describe_launch(subject, facts.launch)},
          argument.memory == Memory::global
              ? "pass a device pointer; cudaGetSymbolAddress gives that of a __device__ variable"
              : "pass the device copy, or allocate it with cudaMallocManaged or cudaMallocHost"};
}

Wording word(const Subject& subject, const facts::WrongDevice& facts) {
  return {formatted("{} runs on GPU {} but is given memory of GPU {}", kernel_phrase(subject), facts.device,
                    facts.buffer_device),
          {subject.remark(argument_phrase(facts.argument) + " was allocated", facts.allocated), {"peer access is off"}},
          formatted("call cudaSetDevice({}) before the launch, or enable peer access", facts.buffer_device)};
}

Wording word(const Subject& /*subject*/, const facts::ShallowCopy& facts) {
  return {"the uploaded data holds a host pointer, and a kernel that can reach it faulted",
          {{formatted("the pointer is at offset {} of the upload", facts.offset)}},
          "upload what the member points at too, and store that device pointer in the member"};
}

Wording word(const Subject& subject, const facts::IntegerAsFloat& facts) {
  return {formatted("{} of {} holds the bits of the integer {}", argument_phrase(facts.argument),
                    kernel_phrase(subject), facts.integer),
          {{facts.integer < 0 ? "the kernel reads it as NaN" : "the kernel reads it as a number that is almost zero"}},
          formatted("pass a {}: this kind of launch converts no argument", facts.argument.type)};
}

Wording word(const Subject& subject, const facts::FloatAsDouble& facts) {
  return {formatted("{} of {} holds the bits of the float {:g}", argument_phrase(facts.argument),
                    kernel_phrase(subject), std::bit_cast<float>(static_cast<std::uint32_t>(facts.argument.value))),
          {{"the kernel reads it as a number that is almost zero"}},
          "pass a double: this kind of launch converts no argument"};
}

Wording word(const Subject& subject, const facts::NoopKernel& facts) {
  Wording wording{kernel_phrase(subject) + " ran but never changed any buffer",
                  {describe_launch(subject, facts.launch)},
                  "check its arguments and its bounds test"};
  if (facts.used != SiteId::none)
    wording.details.push_back(subject.remark("it touched no memory, and its output is used", facts.used));
  return wording;
}

}  // namespace cuaudit::report
