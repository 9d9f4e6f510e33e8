#include "cli/symptoms.h"

#include <strings.h>

#include "core/model/format.h"
#include "core/model/status.h"
#include "core/model/text.h"

namespace cuaudit::cli {
namespace {

constexpr int largest_status = 999;

bool same_word(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

Symptom symptom_of(Status status) {
  const std::string title = formatted("{} ({})", status_name(status), raw(status));
  const std::string run = "Run `cuaudit PROGRAM`. ";
  if (is_sticky(status)) {
    return {
        title,
        "A kernel failed, and every later call returns this error, so the call that reports it is seldom the cause. " +
            run + "It names the launch, and gives the compute-sanitizer command for the line inside the kernel.",
        is_address_fault(status) ? std::vector{Rule::kernel_fault, Rule::host_pointer_in_kernel, Rule::shallow_copy,
                                               Rule::use_after_free, Rule::kernel_overrun, Rule::wrong_device}
                                 : std::vector{Rule::kernel_fault}};
  }
  if (is_outage(status))
    return {title, "CUDA cannot start. Run `cuaudit doctor` to see why.", {Rule::cuda_unavailable}};
  if (is_missing_code(status) || status == Status::invalid_configuration || status == Status::out_of_resources)
    return {title, "A launch was refused. " + run + "It names the launch and what it broke.", {Rule::failed_launch}};
  if (status == Status::not_ready)
    return {title,
            "This is a normal answer to a query. From cudaEventElapsedTime it is a failure.",
            {Rule::unchecked_error}};
  if (is_expected(status)) return {title, "This is a normal result and no failure, so it gives no finding.", {}};
  if (status == Status::out_of_memory) {
    return {title,
            "The GPU is out of memory. " + run +
                "It names the allocation that failed, and the lines whose buffers held the most.",
            {Rule::leak, Rule::unchecked_error, Rule::handled_error, Rule::stale_error}};
  }
  std::vector rules{Rule::unchecked_error, Rule::handled_error, Rule::stale_error};
  if (status == Status::invalid_value) {
    rules.insert(rules.begin(), {Rule::out_of_bounds, Rule::wrong_pointer, Rule::failed_launch, Rule::use_after_free,
                                 Rule::invalid_free});
  }
  return {title, run + "It names the first call that failed, and says whether the program read its status.", rules};
}

}  // namespace

std::optional<Symptom> symptom_named(std::string_view name) {
  if (same_word(name, "zeros")) {
    return Symptom{
        "The result is all zeros",
        "Usually a call failed unnoticed, or a kernel did nothing. Run `cuaudit --values PROGRAM`, which also "
        "shows what each copy moved. If it finds nothing, add --deep.",
        {Rule::failed_launch, Rule::cuda_unavailable, Rule::noop_copy, Rule::kernel_fault, Rule::short_copy,
         Rule::unsynced_copy, Rule::early_read, Rule::noop_kernel, Rule::partial_write, Rule::argument_mismatch}};
  }
  if (same_word(name, "nan")) {
    return Symptom{"The result holds NaNs",
                   "Run `cuaudit --deep PROGRAM`. It names the launch and the element where they first appeared.",
                   {Rule::not_a_number, Rule::uninitialized_input, Rule::kernel_overrun, Rule::memset_value}};
  }
  if (same_word(name, "garbage")) {
    return Symptom{"The result is garbage, or changes from run to run",
                   "Usually memory is read that nothing wrote, or that other work is still writing. Run "
                   "`cuaudit --deep PROGRAM`.",
                   {Rule::uninitialized_read, Rule::uninitialized_input, Rule::partial_write, Rule::kernel_overrun,
                    Rule::stream_race, Rule::in_flight_buffer, Rule::use_after_free, Rule::pitch_mismatch}};
  }
  if (same_word(name, "segfault")) {
    return Symptom{
        "The program crashes",
        "Usually the host uses a device pointer, or memory whose allocation failed. Run `cuaudit PROGRAM`. It "
        "names the line, and the buffer that the address lies in.",
        {Rule::host_crash, Rule::unchecked_error, Rule::out_of_bounds, Rule::cuda_unavailable}};
  }
  if (same_word(name, "hang")) {
    return Symptom{
        "The program never ends",
        "Run `cuaudit PROGRAM`, and stop it with Ctrl-C once it has hung for a few seconds. The report names the "
        "launch that was running and the calls that were waiting.",
        {Rule::kernel_hang}};
  }
  if (same_word(name, "oom")) return symptom_of(Status::out_of_memory);
  const std::optional<std::uint64_t> number = parse_number(name);
  for (int code = 1; code <= largest_status; code++) {
    const std::string known = status_name(Status{code});
    if (known.starts_with("cuda") && (number == code || same_word(name, known))) return symptom_of(Status{code});
  }
  return std::nullopt;
}

}  // namespace cuaudit::cli
