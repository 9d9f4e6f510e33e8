// The wording of calls that failed.
#include "core/model/format.h"
#include "core/model/libraries.h"
#include "core/model/text.h"
#include "report/wording/facts/terms.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

using facts::Outage;

std::string test_the_status(const Subject& subject) {
  if (subject.finding.failure && is_legacy_blas(subject.finding.failure->api))
    return "test cublasGetError() after the call";
  return formatted("test the status, and stop or recover when it is not {}", success_name(subject.api()));
}

struct OutageText {
  const char* what;
  const char* help;
};

const char* advice_on_driver(Status status) {
  if (status == Status::system_not_ready)
    return "start the driver's daemons, such as the fabric manager, and check nvidia-smi";
  if (status == Status::compat_unsupported)
    return "take the forward-compatibility libraries out of the library path: this GPU cannot use them";
  return "reboot after a driver update, and check nvidia-smi";
}

OutageText text_of(Outage outage, Status status = Status::success) {
  switch (outage) {
    case Outage::no_driver:
      return {"there is no NVIDIA driver",
              "install the driver, or give the container the GPU, and test the status of the first CUDA call"};
    case Outage::old_driver:
      return {"the driver is older than the program's CUDA runtime",
              "update the driver, or build with an older toolkit"};
    case Outage::stub_library:
      return {"the toolkit's stub was loaded in place of the driver", "take the stubs folder out of the library path"};
    case Outage::no_device:
      return {"no GPU is visible",
              "check CUDA_VISIBLE_DEVICES and nvidia-smi, and test the status of the first CUDA call"};
    case Outage::devices_busy:
      return {"every GPU is busy or barred", "check the compute mode in nvidia-smi, and who else is using the GPU"};
    case Outage::driver_not_ready:
      return {"the driver's parts do not match or are not ready", advice_on_driver(status)};
    case Outage::failed_to_start:
      return {"CUDA could not start", status == Status::mps_connection_failed
                                          ? "check that the MPS daemon runs, and CUDA_MPS_PIPE_DIRECTORY"
                                          : "check nvidia-smi, and that /dev/nvidia-uvm exists and can be opened"};
    case Outage::shut_down:
      return {"the CUDA runtime had already shut down",
              "make this call before main returns, and not in the destructor of a static object"};
    case Outage::forked:
      return {"this process was forked after CUDA had started",
              "fork before the first CUDA call, or start the child with exec"};
    default:
      return {"the driver is not initialised", "call cuInit(0) first, and test its status"};
  }
}

Wording word_free(const Subject& subject, const facts::InvalidFree& facts) {
  using Problem = facts::InvalidFree::Problem;
  const std::string given = subject.api() + " is given ";
  switch (facts.problem) {
    case Problem::interior:
      return {formatted("{}a pointer {} bytes into a buffer", given, facts.offset),
              {},
              "free the pointer that the allocation returned"};
    case Problem::wrong_call: {
      const std::string_view right = free_call_for(facts.allocation);
      return {formatted("{}a {}, which it cannot free", given, block_noun(facts.memory)),
              {},
              formatted("use {}", right.empty() ? "the call that its owner provides" : right)};
    }
    case Problem::already_freed:
      return {given + "a buffer that has already been freed",
              {subject.remark(facts.first_free.by_reset ? "it was destroyed with its context" : "it was first freed",
                              facts.first_free.site)},
              "free it once, and set the pointer to null"};
    default:
      return {given + (facts.problem == Problem::host_memory ? "ordinary host memory"
                                                             : "a pointer that CUDA never returned"),
              {},
              "free each block with the counterpart of the call that allocated it"};
  }
}

}  // namespace

Wording word(const Subject& subject, const facts::CallFailed& /*facts*/) {
  return subject.with_status({subject.api() + " failed", {}, test_the_status(subject)});
}

Wording word(const Subject& subject, const facts::CudaUnavailable& facts) {
  const OutageText outage = text_of(facts.outage, subject.status());
  const std::string failed = facts.launch ? kernel_phrase(subject) + " never ran" : subject.api() + " failed";
  Wording wording{facts.first ? failed + ": " + outage.what : failed,
                  {{formatted("{} returned {}", subject.api(), status_name(subject.api(), subject.status()))}},
                  outage.help};
  if (facts.outage == Outage::not_initialized && subject.api().starts_with("cuda"))
    wording.help = "check nvidia-smi, and that the process was not forked after CUDA had started";
  if (!subject.reason().empty()) wording.details.push_back({subject.reason()});
  return wording;
}

Wording word(const Subject& /*subject*/, const facts::DriverNotStarted& facts) {
  const bool loaded = facts.loader_error.empty();
  Wording wording{formatted("the program tried to start CUDA, but {}",
                            loaded ? "the driver found no usable GPU" : text_of(Outage::no_driver).what),
                  {},
                  "run it on a GPU, or keep its symbols to learn which calls failed"};
  if (!loaded) wording.details.push_back({facts.loader_error});
  wording.details.push_back({"its runtime is static and stripped, so its calls cannot be seen without a GPU"});
  return wording;
}

Wording word(const Subject& subject, const facts::AllocationFailed& facts) {
  Wording wording = subject.with_status(
      {formatted("{} could not allocate {}", subject.api(), format_size(facts.bytes)), {}, test_the_status(subject)});
  if (!facts.holders.empty())
    wording.details.push_back({formatted("the program held {} of this GPU's memory", format_size(facts.held))});
  for (const facts::Holder& holder : facts.holders) {
    wording.details.push_back(subject.remark(
        formatted("{} of it in {} allocated", format_size(holder.bytes), counted(holder.buffers, "buffer")),
        holder.site));
  }
  if (const auto as_signed = static_cast<std::int64_t>(facts.bytes); as_signed < 0) {
    wording.details.push_back(
        {formatted("the size is {} as a signed number, so its arithmetic overflowed", as_signed)});
    wording.help = "compute the size in size_t, and test the status";
  }
  return wording;
}

Wording word(const Subject& subject, const facts::StaleError& facts) {
  return {formatted("{} left {} behind, and a later check takes it for a new error", written_name(facts.api),
                    status_name(facts.status)),
          {subject.remark("later work succeeded", facts.worked_at),
           subject.remark(facts.reader + " then returned the old error", facts.read_at)},
          "call cudaGetLastError() where this failure is handled, which clears it"};
}

Wording word(const Subject& subject, const facts::TransferFailed& facts) {
  return subject.with_status({formatted("the {} of {} failed and left its destination as it was",
                                        name_of(facts.transfer), format_size(facts.bytes)),
                              {},
                              "test the status of each copy"});
}

Wording word(const Subject& subject, const facts::InvalidFree& facts) {
  return subject.with_status(word_free(subject, facts));
}

Wording word(const Subject& subject, const facts::Worded& facts) {
  constexpr std::string_view unnamed = "a kernel";
  Wording wording{facts.message, {}, facts.help};
  // Only the launch stub named this kernel, after the sentence was stored.
  if (const auto at = facts.message.find(unnamed); at != std::string::npos && subject.finding.kernel.empty()) {
    wording.message.replace(at, unnamed.size(), kernel_phrase(subject));
  }
  for (const facts::Sentence& detail : facts.details)
    wording.details.push_back(subject.remark(detail.text, detail.site));
  return wording;
}

}  // namespace cuaudit::report
