// Uploaded data holds host pointers, and a kernel that can reach it faults.
#include <algorithm>
#include <map>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

class ShallowCopy final : public Check {
  struct Upload {
    SiteId site;
    Bytes offset;
  };

  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    const Buffer* buffer = transfer.to.buffer;
    if (!context.call.succeeded() || buffer == nullptr || buffer->memory() == Memory::pinned) return;
    // Uploading the struct and then a device pointer over its member is the usual deep copy.
    auto first = uploads_.lower_bound(transfer.to.span.begin);
    uploads_.erase(first, uploads_.lower_bound(transfer.to.span.end()));
    if (transfer.copy == nullptr || transfer.copy->holds_arguments) return;
    for (const Embedded& pointer : transfer.copy->pointers) {
      const Address at = transfer.to.span.begin + pointer.offset;
      if (is_pageable(pointer.memory) && uploads_.size() < limit) uploads_[at] = {context.call.site, pointer.offset};
    }
  }

  void on_retired(RuleContext& /*context*/, const Buffer& buffer) override {
    uploads_.erase(uploads_.lower_bound(buffer.range().begin), uploads_.lower_bound(buffer.range().end()));
  }

  void explain_fault(RuleContext& context, const state::Suspect& culprit) override {
    const Tick launch = culprit.launch.epoch.tick;
    if (culprit.launch.reads_pageable || context.blame().is_at_risk(launch)) return;
    for (const auto& [at, upload] : uploads_) {
      const Buffer* buffer = context.state.buffers.live_at(at);
      if (buffer == nullptr || !reaches(culprit.arguments, *buffer)) continue;
      context.raise({.rule = Rule::shallow_copy,
                     .facts = facts::ShallowCopy{upload.offset},
                     .buffer = buffer->id,
                     .site = upload.site,
                     .evidence = {.risk = {{launch, Link::bad_data}}}});
      return;
    }
  }

  static bool reaches(std::span<const Argument> arguments, const Buffer& buffer) {
    return buffer.escaped || buffer.kind() == AllocationKind::symbol ||
           std::ranges::any_of(arguments, [&](const Argument& argument) {
             return argument.passing != Passing::scalar && buffer.range().contains(argument.address());
           });
  }

  static constexpr std::size_t limit = 4096;
  std::map<Address, Upload> uploads_;  // by the pointer's place on the device
};

}  // namespace

constinit const RuleDefinition shallow_copy{
    .explanation =
        {
            .summary = "Uploaded data holds host pointers, and a kernel that is given it faults.",
            .details =
                "At most 32 KiB at each end of each upload is searched for pointers into the heap, the stack and "
                "writable globals. Virtual-table pointers do not count, nor does a member that a later copy replaces.",
            .faulty = "Array a{n, host_data};\n"
                      "cudaMemcpy(d_a, &a, sizeof a, cudaMemcpyHostToDevice);\n",
            .fixed = "Array a{n, device_data};\n"
                     "cudaMemcpy(d_a, &a, sizeof a, cudaMemcpyHostToDevice);\n",
        },
    .make = make<ShallowCopy>,
};

}  // namespace cuaudit::rules
