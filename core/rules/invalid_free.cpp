// A free is refused: it is a second one, inside a block, or of the wrong kind.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

std::string_view right_free(AllocationKind kind) {
  switch (kind) {
    case AllocationKind::pinned:
      return "cudaFreeHost";
    case AllocationKind::registered:
      return "cudaHostUnregister";
    case AllocationKind::array:
      return "cudaFreeArray";
    case AllocationKind::mapped:
      return "cuMemUnmap";
    case AllocationKind::symbol:
    case AllocationKind::imported:
      return "the call that its owner provides";
    default:
      return "cudaFree";
  }
}

void describe(Finding& finding, const Call& call, const Release& release, const Buffer* live, const Buffer* freed) {
  const Address address = release.range.begin;
  const std::string_view api = api_name(call);
  if (live != nullptr && live->range().begin != address) {
    finding.message = formatted("{} is given a pointer {} bytes into a buffer", api, address - live->range().begin);
    finding.help = "free the pointer that the allocation returned";
  } else if (live != nullptr) {
    finding.message = formatted("{} is given a {}, which it cannot free", api, block_noun(live->memory()));
    finding.help = formatted("use {}", right_free(live->kind()));
  } else if (freed != nullptr) {
    finding.message = formatted("{} is given a buffer that has already been freed", api);
    finding.details.push_back(
        {freed->freed_by_reset ? "it was destroyed with its context" : "it was first freed", freed->freed_at});
    finding.help = "free it once, and set the pointer to null";
  } else {
    finding.message =
        formatted("{} is given {}", api,
                  is_pageable(release.pointer.memory) ? "ordinary host memory" : "a pointer that CUDA never returned");
    finding.help = "free each block with the counterpart of the call that allocated it";
  }
  add_status(finding, call);
}

class InvalidFree final : public Check {
  void on_release(RuleContext& context, const Release& release) override {
    if (!context.undiagnosed_failure() || is_sticky(context.call.status) || release.range.begin == Address{}) return;
    const Buffer* live = context.state.buffers.live_at(release.range.begin);
    const Buffer* freed =
        is_pageable(release.pointer.memory) ? nullptr : context.state.buffers.freed_at(release.range.begin);
    const Buffer* buffer = live != nullptr ? live : freed;
    // The pointer is right, so the failure has some other reason, such as a capture in progress.
    if (live != nullptr && live->range().begin == release.range.begin &&
        right_free(live->kind()) == right_free(release.kind))
      return;
    context.diagnose({.rule = Rule::invalid_free, .buffer = buffer != nullptr ? buffer->id : BufferId::none},
                     [&](Finding& finding) {
                       describe(finding, context.call, release, live, freed);
                       if (buffer == freed && freed != nullptr)
                         context.fold_with_same(finding, raw(freed->freed_at), Rule::use_after_free);
                       if (buffer != nullptr) return;
                       finding.cause = context.causes.of_address(release.range.begin);
                       if (finding.cause == FindingId::none) finding.cause = context.causes.failed_allocation();
                     });
  }
};

}  // namespace

constinit const RuleDefinition invalid_free{
    .rule = Rule::invalid_free,
    .explanation =
        {
            .summary = "A free is a second one, points inside a block, or does not match the allocation.",
            .details =
                "Freeing a null pointer is fine, and so is a free that fails because the runtime is already unloading "
                "at exit.",
            .faulty = "cudaMallocHost(&h, bytes);\n"
                      "cudaFree(h);\n",
            .fixed = "cudaMallocHost(&h, bytes);\n"
                     "cudaFreeHost(h);\n",
        },
    .make = make<InvalidFree>,
};

}  // namespace cuaudit::rules
