// A free is refused: it is a second one, inside a block, or of the wrong kind.
#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"

namespace cuaudit::rules {
namespace {

using Problem = facts::InvalidFree::Problem;

facts::InvalidFree facts_of(const Release& release, const Buffer* live, const Buffer* freed) {
  if (live != nullptr) {
    const Bytes offset = release.range.begin - live->with_header().begin;
    return {offset != 0 ? Problem::interior : Problem::wrong_call, offset, live->memory(), live->kind()};
  }
  if (freed != nullptr) return {.problem = Problem::already_freed, .first_free = free_of(*freed)};
  return {is_pageable(release.pointer.memory) ? Problem::host_memory : Problem::unknown_pointer};
}

class InvalidFree final : public Check {
  void on_release(RuleContext& context, const Release& release) override {
    const Address address = release.range.begin;
    if (!context.undiagnosed_failure() || is_sticky(context.call.status) || address == Address{}) return;
    const Buffer* live = context.state.buffers.live_at(address);
    const Buffer* freed =
        live != nullptr || is_pageable(release.pointer.memory) ? nullptr : context.state.buffers.freed_at(address);
    // The pointer is right, so the failure has some other reason, such as a capture in progress.
    if (live != nullptr && live->with_header().begin == address &&
        free_call_for(live->kind()) == free_call_for(release.kind))
      return;

    Draft draft{.rule = Rule::invalid_free, .facts = facts_of(release, live, freed)};
    if (live != nullptr) {
      draft.buffer = live->id;
    } else if (freed != nullptr) {
      draft.buffer = freed->id;
      draft.evidence.identity = {Link::same_free, raw(freed->freed_at)};
    } else {
      draft.evidence.invalid_pointer = {address};
      draft.evidence.identity = {Link::same_pointer, raw(address)};
    }
    context.diagnose(std::move(draft));
  }
};

}  // namespace

constinit const RuleDefinition invalid_free{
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
