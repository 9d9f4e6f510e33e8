// The wording of wrong pointers, wrong sizes and freed memory.
#include <bit>

#include "core/model/format.h"
#include "core/model/text.h"
#include "report/wording/facts/terms.h"
#include "report/wording/phrases.h"

namespace cuaudit::report {
namespace {

struct ProblemText {
  std::string what;
  const char* help;
};

ProblemText text_of(const facts::WrongPointer& facts) {
  using Problem = facts::WrongPointer::Problem;
  const std::string role(name_of(facts.role));
  switch (facts.problem) {
    case Problem::swapped:
      return {"ends are the other way round from its direction",
              "the destination comes first: swap the pointers, or correct the direction"};
    case Problem::address_of_pointer:
      return {role + " is the address of a pointer, not the pointer", "remove the &"};
    case Problem::null:
      return {role + " is null", "allocate it first; a helper that allocates needs the pointer by reference"};
    case Problem::not_a_symbol:
      return {role + " is not a device symbol",
              "pass the __device__ or __constant__ variable itself: not its name, its address or a device pointer"};
    case Problem::host_for_device:
      return {role + " is host memory, where device memory is needed",
              "pass the device pointer, or correct the direction"};
    case Problem::device_for_host:
      return {role + " is device memory, where host memory is needed",
              "pass the host pointer, or correct the direction"};
    default:
      return {formatted("{} ({:#x}) points at no memory", role, raw(facts.address)),
              "check that the pointer is set before it is used"};
  }
}

Wording with_free(const Subject& subject, Wording wording, const facts::Free& free) {
  wording.details.push_back(
      subject.remark(free.by_reset ? "it was destroyed with its context" : "it was freed", free.site));
  wording.help = free.by_reset ? "reset the device only after the last use of its memory"
                               : "free it after its last use; a class that frees in its destructor must not be copied";
  return wording;
}

}  // namespace

Wording word(const Subject& subject, const facts::WrongPointer& facts) {
  const ProblemText problem = text_of(facts);
  return subject.with_status({formatted("the {}'s {}", name_of(facts.transfer), problem.what), {}, problem.help});
}

Wording word(const Subject& /*subject*/, const facts::WrongDirection& facts) {
  return {formatted("the {} worked, but its stated direction contradicts its pointers", name_of(facts.transfer)),
          {},
          "correct the direction, or use cudaMemcpyDefault"};
}

Wording word(const Subject& subject, const facts::Overrun& facts) {
  Wording wording{formatted("the {} runs {} past the end of its {}", name_of(facts.transfer),
                            format_size(plus(facts.offset, facts.span) - facts.block), name_of(facts.role)),
                  {{formatted("it spans {} from offset {} of a {} of {}", exact_size(facts.span), facts.offset,
                              facts.symbol ? "symbol" : block_noun(facts.memory), exact_size(facts.block))}},
                  "make the count and the allocation agree"};
  const Bytes ratio = facts.block == 0 ? 0 : facts.span / facts.block;
  if (facts.offset == 0 && ratio * facts.block == facts.span && ratio <= 16 && std::has_single_bit(ratio)) {
    wording.help = formatted("the count is {} times the block: check for a missing or doubled sizeof", ratio);
  }
  if (facts.allocated != SiteId::none)
    wording.details.push_back(subject.remark("the block was allocated", facts.allocated));
  if (facts.memory == Memory::heap) wording.details.push_back({"CUDA does not check the size of pageable memory"});
  return subject.with_status(std::move(wording));
}

Wording word(const Subject& subject, const facts::PitchMismatch& facts) {
  return subject.with_status(
      {formatted("the {} takes the rows of its {} to be {} bytes apart, but they are {}", name_of(facts.transfer),
                 name_of(facts.role), facts.used, facts.pitch),
       {subject.remark(formatted("rows of {} bytes were padded by the allocation", facts.row_bytes), facts.allocated)},
       "use the 2D or 3D call, with the pitch that the allocation returned"});
}

Wording word(const Subject& /*subject*/, const facts::ShortCopy& facts) {
  const std::string_view transfer = name_of(facts.transfer);
  return {formatted("the {} moves only {} of {}", transfer, format_size(facts.moved), format_size(facts.block)),
          {{formatted("both blocks hold {}, and the rest is never {}ed", exact_size(facts.block), transfer)},
           {facts.element_size == 0
                ? "the count is the size of a pointer"
                : formatted("the count fits {} elements of {} bytes", facts.count, facts.element_size)}},
          "give the count in bytes: the number of elements times the size of one"};
}

Wording word(const Subject& subject, const facts::ShortFill& facts) {
  return {
      formatted("the fill sets only {} of {}", format_size(facts.count), format_size(facts.count * facts.element_size)),
      {subject.remark(
          formatted("the count fits the {} elements of {} bytes that a kernel takes", facts.count, facts.element_size),
          facts.launched)},
      "give the count in bytes: the number of elements times the size of one"};
}

Wording word(const Subject& subject, const facts::EmptyDownload& facts) {
  return {"the program's only download has a count of 0 bytes",
          {subject.remark("its source was given to a kernel to write", facts.written_at)},
          "check that the count is set before this line"};
}

Wording word(const Subject& /*subject*/, const facts::MemsetValue& facts) {
  const auto low = static_cast<std::uint32_t>(facts.value) & 0xFFU;
  const std::uint32_t element = low * 0x01010101U;
  return {formatted("{} fills bytes, so the value {} is cut to {}", facts.api, facts.value, low),
          {{formatted("each 32-bit element becomes {:#010x} ({})", element, static_cast<std::int32_t>(element))}},
          "fill wider elements with a kernel, thrust::fill or cuMemsetD32"};
}

Wording word(const Subject& subject, const facts::FreedEndpoint& facts) {
  return subject.with_status(with_free(
      subject, {formatted("the {}'s {} has been freed", name_of(facts.transfer), name_of(facts.role))}, facts.free));
}

Wording word(const Subject& subject, const facts::FreedArgument& facts) {
  return with_free(subject,
                   {kernel_phrase(subject) + " is given a buffer that has been freed",
                    {{argument_phrase(facts.argument) + " points into it"}}},
                   facts.free);
}

Wording word(const Subject& subject, const facts::FreedAccess& facts) {
  return with_free(
      subject,
      {formatted("{} {} a buffer that has been freed", kernel_phrase(subject), past_tense(facts.access.does)),
       {{thread_phrase(facts.access, facts.launch) + " reached it through a pointer that is no argument of its own"}}},
      facts.free);
}

Wording word(const Subject& subject, const facts::FreedInGraph& facts) {
  return with_free(subject, {"the graph uses a buffer that has been freed since it was built"}, facts.free);
}

Wording word(const Subject& subject, const facts::GrowingLeak& facts) {
  Wording wording{.message = formatted("{} from this call, {} in all, were never freed",
                                       counted(facts.holder.buffers, "buffer"), format_size(facts.holder.bytes)),
                  .help = "free each buffer before its pointer is overwritten or goes out of scope"};
  if (facts.abandoned != 0)
    wording.details.push_back(
        {formatted("{} of them were not used again once the call had allocated the next", facts.abandoned)});
  if (facts.failed_allocation != SiteId::none) {
    wording.details.push_back(subject.remark(
        formatted("they were most of the {} that the program held when an allocation failed", format_size(facts.held)),
        facts.failed_allocation));
    if (facts.abandoned == 0) wording.help = "free the buffers that are no longer needed, or make the problem smaller";
  }
  return wording;
}

Wording word(const Subject& /*subject*/, const facts::Leak& facts) {
  return {formatted("a {} is never freed", block_noun(facts.memory)),
          {},
          "free it, if the program is ever to do this more than once"};
}

}  // namespace cuaudit::report
