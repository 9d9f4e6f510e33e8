// An end of a copy or fill is not the memory that the call needs.
#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

using PointerProblem = facts::WrongPointer::Problem;

bool needs_device(const BoundEndpoint& end) {
  return end.end.declared == DeclaredKind::device && is_pageable(end.memory());
}
bool needs_host(const BoundEndpoint& end) {
  return end.end.declared == DeclaredKind::host && end.memory() == Memory::device;
}

// A table of pointers also begins with one, and its size can happen to be that of a row.
bool moves_table(const Transfer& transfer, const BoundEndpoint& end) {
  if (transfer.copy == nullptr || !transfer.source) return false;
  if (end.destination) return transfer.source->buffer != nullptr && transfer.source->buffer->holds_pointers;
  const std::size_t pointers = transfer.copy->pointers.size();
  const bool gpu_can_follow = end.end.pointee.memory == Memory::pinned;
  return transfer.copy->more_pointers || (gpu_can_follow && pointers > 1) ||
         2 * pointers * sizeof(void*) > transfer.bytes();
}

// `&pointer` for `pointer`. On the host side it is told from a struct that starts with a pointer by the count.
bool is_address_of_pointer(const Transfer& transfer, const BoundEndpoint& end) {
  constexpr Bytes largest_descriptor = 64;
  const PointerInfo& pointee = end.end.pointee;
  const bool device_side = needs_device(end) && (pointee.memory == Memory::device || pointee.memory == Memory::managed);
  const bool host_side = end.end.declared != DeclaredKind::device && is_host(pointee.memory) &&
                         pointee.block.size == transfer.bytes() && transfer.bytes() > largest_descriptor &&
                         !moves_table(transfer, end);
  return device_side || host_side;
}

bool are_swapped(const BoundEndpoint& to, const BoundEndpoint& from) {
  const auto on_host = [](const BoundEndpoint& end) {
    return end.end.declared == DeclaredKind::device && is_host(end.memory());
  };
  return (needs_host(to) && on_host(from)) || (needs_host(from) && on_host(to));
}

// Of an end of a call that failed.
std::optional<PointerProblem> problem_of(const BoundEndpoint& end, Status status) {
  constexpr Address first_page_end{4096};
  if (end.end.address < first_page_end) return PointerProblem::null;
  if (end.end.declared == DeclaredKind::symbol && status == Status::invalid_symbol) return PointerProblem::not_a_symbol;
  if (needs_device(end)) return PointerProblem::host_for_device;
  if (needs_host(end)) return PointerProblem::device_for_host;
  return end.memory() == Memory::unmapped ? std::optional(PointerProblem::unmapped) : std::nullopt;
}

// The device buffer that the call was meant to write, where the mistake shows which.
const Buffer* intended_destination(const State& state, const Transfer& transfer, PointerProblem problem) {
  if (problem == PointerProblem::swapped && transfer.source) return transfer.source->buffer;
  return problem == PointerProblem::address_of_pointer ? state.buffers.live_at(transfer.to.end.pointee.block.begin)
                                                       : nullptr;
}

bool report(RuleContext& context, const Transfer& transfer, const BoundEndpoint& end, PointerProblem problem) {
  const Address address = end.end.address;
  Draft draft{.rule = Rule::wrong_pointer,
              .facts = facts::WrongPointer{problem, transfer.kind(), end.role(), address, transfer.bytes()},
              .buffer = transfer.to.buffer == nullptr && transfer.source ? transfer.source->buffer_id()
                                                                         : transfer.to.buffer_id()};
  Evidence& evidence = draft.evidence;
  if (problem != PointerProblem::swapped && problem != PointerProblem::not_a_symbol) {
    evidence.invalid_pointer = {address, transfer.bytes()};
    evidence.identity = {Link::same_pointer, raw(address), problem == PointerProblem::null ? transfer.bytes() : 0};
  }
  if (const Buffer* intended = intended_destination(context.state, transfer, problem))
    evidence.leaves_unwritten = {{intended->id, intended->range()}};
  context.diagnose(std::move(draft));
  return true;
}

class WrongPointer final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.open_to_blame()) return;
    const bool failed = !context.call.succeeded();
    if (failed && transfer.source && are_swapped(transfer.to, *transfer.source)) {
      report(context, transfer, transfer.to, PointerProblem::swapped);
      return;
    }
    const auto report_address = [&](const BoundEndpoint& end) {
      return is_address_of_pointer(transfer, end) && report(context, transfer, end, PointerProblem::address_of_pointer);
    };
    if (transfer.any_end(report_address)) return;
    if (failed) {
      transfer.any_end([&](const BoundEndpoint& end) {
        const std::optional<PointerProblem> problem = problem_of(end, context.call.status);
        return problem && report(context, transfer, end, *problem);
      });
    } else if (transfer.any_end([](const BoundEndpoint& end) { return needs_device(end) || needs_host(end); })) {
      context.raise(
          {.rule = Rule::wrong_pointer, .facts = facts::WrongDirection{transfer.kind()}, .level = Level::note});
    }
  }
};

}  // namespace

constinit const RuleDefinition wrong_pointer{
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
