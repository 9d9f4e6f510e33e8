// The wording of a crash in host code.
#include <csignal>

#include <cstring>
#include "core/model/format.h"
#include "report/wording/facts/terms.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

std::string_view verb_for(HostFault::Access access) {
  if (access == HostFault::Access::read) return "read";
  if (access == HostFault::Access::write) return "wrote";
  return access == HostFault::Access::jump ? "jumped to" : "accessed";
}

Wording word_buffer_access(const Subject& subject, const facts::HostCrash& facts, const facts::BufferOffset& buffer) {
  Wording wording{formatted("the host {} byte {} of the {}{} {}", verb_for(facts.fault.access), buffer.offset,
                            buffer.freed ? "freed " : "", block_noun(facts.memory),
                            origin_phrase(subject, buffer.allocated))};
  if (buffer.freed) {
    wording.details.push_back(
        subject.remark(facts.free.by_reset ? "it was destroyed with its context" : "it was freed", facts.free.site));
    wording.help = "free the buffer after its last use";
  } else if (facts.memory == Memory::device) {
    wording.help = "the host cannot use device memory: copy the data with cudaMemcpy, or use cudaMallocManaged";
  } else if (facts.memory == Memory::managed) {
    wording.help =
        "call cudaDeviceSynchronize first: on some GPUs the host cannot use managed memory while any kernel runs";
  }
  return wording;
}

Wording word_crash(const Subject& subject, const facts::HostCrash& facts) {
  constexpr std::uint64_t lowest_mapping = 65536;
  const auto [signal, access, address] = facts.fault;
  if (facts.buffer) return word_buffer_access(subject, facts, *facts.buffer);
  if (signal == SIGFPE)
    return {"the host's arithmetic faulted",
            {},
            "check for an integer division by zero, or a floating-point trap that is turned on"};
  if (signal == SIGILL) {
    return {"the host ran an illegal instruction",
            {},
            "check for a function that ends with no return, or code that was built for another processor"};
  }
  const char* help = "check the pointer and the index; AddressSanitizer can say more of the host's own memory";
  if (!address) return {"the host used an invalid or misaligned address", {}, help};
  const bool null = raw(*address) < lowest_mapping;
  return {formatted("the host {} address {:#x}{}", verb_for(access), raw(*address),
                    null ? ", as through a null pointer" : ""),
          {},
          help};
}

}  // namespace

Wording word(const Subject& subject, const facts::HostCrash& facts) {
  Wording wording = word_crash(subject, facts);
  wording.details.push_back(
      {formatted("the program died of signal {} ({})", facts.fault.signal, strsignal(facts.fault.signal))});
  return wording;
}

}  // namespace cuaudit::report
