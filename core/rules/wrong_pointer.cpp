// An end of a copy or fill is not the memory that the call needs.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

struct Mistake {
  std::string what;
  std::string_view help;
  std::optional<Address> address;  // if no later use of it can be right either
};

Memory memory_of(const BoundEndpoint& end) {
  return end.buffer != nullptr ? end.buffer->memory() : end.end.pointer.memory;
}

bool needs_device(const BoundEndpoint& end) {
  return end.end.declared == DeclaredKind::device && is_pageable(memory_of(end));
}
bool needs_host(const BoundEndpoint& end) {
  return end.end.declared == DeclaredKind::host && memory_of(end) == Memory::device;
}

// `&pointer` for `pointer`. On the host side it is told from a struct that starts with a pointer by the count.
std::optional<Mistake> address_of_pointer(const Transfer& transfer, const BoundEndpoint& end) {
  constexpr Bytes larger_than_a_descriptor = 64;
  const PointerInfo& pointee = end.end.pointee;
  const bool device_side = needs_device(end) && (pointee.memory == Memory::device || pointee.memory == Memory::managed);
  const bool host_side = end.end.declared != DeclaredKind::device && is_host(pointee.memory) &&
                         pointee.block.size == transfer.bytes() && transfer.bytes() > larger_than_a_descriptor;
  if (!device_side && !host_side) return std::nullopt;
  return Mistake{formatted("{} is the address of a pointer, not the pointer", end.role()), "remove the &"};
}

std::optional<Mistake> unusable(const RuleContext& context, const BoundEndpoint& end) {
  constexpr Address first_page_end{4096};
  const Address address = end.end.address;
  const char* role = end.role();
  if (address < first_page_end) {
    return Mistake{formatted("{} is null", role),
                   "allocate it first; a helper that allocates needs the pointer by reference", address};
  }
  if (end.end.declared == DeclaredKind::symbol && context.call.status == Status::invalid_symbol) {
    return Mistake{
        formatted("{} is not a device symbol", role),
        "pass the __device__ or __constant__ variable itself: not its name, its address or a device pointer"};
  }
  if (needs_device(end)) {
    return Mistake{formatted("{} is host memory, where device memory is needed", role),
                   "pass the device pointer, or correct the direction"};
  }
  if (needs_host(end)) {
    return Mistake{formatted("{} is device memory, where host memory is needed", role),
                   "pass the host pointer, or correct the direction"};
  }
  if (memory_of(end) == Memory::unmapped) {
    return Mistake{formatted("{} ({:#x}) points at no memory", role, raw(address)),
                   "check that the pointer is set before it is used", address};
  }
  return std::nullopt;
}

std::optional<Mistake> mistake_in(const RuleContext& context, const Transfer& transfer) {
  const bool failed = !context.call.succeeded();
  if (failed && transfer.source) {
    const BoundEndpoint& from = *transfer.source;
    if ((needs_host(transfer.to) && from.end.declared == DeclaredKind::device && is_host(memory_of(from))) ||
        (needs_host(from) && transfer.to.end.declared == DeclaredKind::device && is_host(memory_of(transfer.to)))) {
      return Mistake{"ends are the other way round from its direction",
                     "the destination comes first: swap the pointers, or correct the direction"};
    }
  }
  std::optional<Mistake> mistake;
  transfer.any_end([&](const BoundEndpoint& end) { return (mistake = address_of_pointer(transfer, end)).has_value(); });
  if (!mistake && failed)
    transfer.any_end([&](const BoundEndpoint& end) { return (mistake = unusable(context, end)).has_value(); });
  return mistake;
}

class WrongPointer final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.open_to_blame()) return;
    if (const std::optional<Mistake> mistake = mistake_in(context, transfer)) {
      report(context, transfer, *mistake);
    } else if (context.call.succeeded() &&
               transfer.any_end([](const BoundEndpoint& end) { return needs_device(end) || needs_host(end); })) {
      context.raise({.rule = Rule::wrong_pointer, .variant = -1}, [&](Finding& finding) {
        finding.level = Level::note;
        finding.message = formatted("the {} worked, but its stated direction contradicts its pointers", noun(transfer));
        finding.help = "correct the direction, or use cudaMemcpyDefault";
      });
    }
  }

  static void report(RuleContext& context, const Transfer& transfer, const Mistake& mistake) {
    const BufferId buffer =
        transfer.to.buffer == nullptr && transfer.source ? transfer.source->buffer_id() : transfer.to.buffer_id();
    const FindingId id = context.diagnose({.rule = Rule::wrong_pointer, .buffer = buffer}, [&](Finding& finding) {
      finding.message = formatted("the {}'s {}", transfer.noun(), mistake.what);
      finding.help = mistake.help;
      add_status(finding, context.call);
    });
    if (mistake.address) context.causes.blame_address(*mistake.address, id);
    // The buffer that was meant has not been written.
    if (transfer.to.buffer == nullptr) context.causes.missed_write(nullptr, {id, context.state.now});
  }
};

}  // namespace

constinit const RuleDefinition wrong_pointer{
    .rule = Rule::wrong_pointer,
    .explanation =
        {
            .summary =
                "An end of a copy or fill is null, swapped, the address of a pointer, or the wrong kind of memory.",
            .details = "Also covers a pointer that was never set and a symbol that is not one. A stated direction that "
                       "contradicts the pointers, in a copy that worked all the same, is a note.",
            .faulty = "cudaMemcpy(&d, in, bytes, cudaMemcpyHostToDevice);\n",
            .fixed = "cudaMemcpy(d, in, bytes, cudaMemcpyHostToDevice);\n",
        },
    .make = make<WrongPointer>,
};

}  // namespace cuaudit::rules
