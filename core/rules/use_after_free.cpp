// Work uses memory that has been freed.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

// A freed address that is now ordinary host memory has been reused.
const Buffer* freed_under(const State& state, Address address, Memory memory) {
  if (is_pageable(memory) || state.buffers.live_at(address) != nullptr) return nullptr;
  return state.buffers.freed_at(address);
}

const Buffer* freed_under(const State& state, const Argument& argument) {
  // A pointer to the end of a live buffer may equal the start of a freed one.
  const bool ends_live_buffer = argument.value != 0 && state.buffers.live_at(Address{argument.value - 1}) != nullptr;
  const Buffer* buffer = freed_under(state, argument.address(), argument.memory);
  if (buffer == nullptr || buffer->kind() == AllocationKind::array) return nullptr;
  const bool may_be_end = ends_live_buffer && argument.index > 0 && argument.address() == buffer->range().begin &&
                          !buffer->given_to_kernel && buffer->written.empty();
  return may_be_end ? nullptr : buffer;
}

void describe(Finding& finding, const Buffer& buffer) {
  finding.details.push_back(
      {buffer.freed_by_reset ? "it was destroyed with its context" : "it was freed", buffer.freed_at});
  finding.help = buffer.freed_by_reset
                     ? "reset the device only after the last use of its memory"
                     : "free it after its last use; a class that frees in its destructor must not be copied";
}

class UseAfterFree final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.open_to_blame()) return;
    transfer.any_end([&](const BoundEndpoint& end) {
      const Buffer* buffer = freed_under(context.state, end.end.address, end.end.pointer.memory);
      if (buffer == nullptr || (buffer->kind() == AllocationKind::array) != (end.end.declared == DeclaredKind::array))
        return false;
      // A pool keeps freed memory mapped. Elsewhere, success means that the address was given out again unseen.
      if (context.call.succeeded() &&
          (buffer->kind() != AllocationKind::pooled || !context.state.conditions.sees_driver))
        return false;
      const FindingId id =
          context.diagnose({.rule = Rule::use_after_free, .buffer = buffer->id}, [&](Finding& finding) {
            finding.message = formatted("the {}'s {} has been freed", transfer.noun(), end.role());
            describe(finding, *buffer);
            add_status(finding, context.call);
            context.fold_with_same(finding, raw(buffer->freed_at));
          });
      context.causes.blame_address(end.end.address, id);
      return true;
    });
  }

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!context.call.succeeded()) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer == nullptr && pointer.argument->passing != Passing::member)
        given(context, kernel.launch, *pointer.argument, context.call.site);
    }
  }

  // A stale member of a struct is often never read, so it counts only once there is a fault.
  void on_fault(RuleContext& context, std::span<const RecentLaunch* const> suspects) override {
    for (const RecentLaunch* suspect : suspects) {
      for (const Argument& argument : suspect->launch.arguments) {
        const Buffer* buffer = argument.passing == Passing::member ? freed_under(context.state, argument) : nullptr;
        if (buffer != nullptr && buffer->freed < suspect->epoch.tick)
          given(context, suspect->launch, argument, suspect->site);
      }
    }
  }

  void on_graph_launch(RuleContext& context, const Graph& graph) override {
    if (!graph.build.complete || !graph.build.allocations.empty()) return;
    const auto check = [&](Address address, Level level) {
      const Buffer* buffer = freed_under(context.state, address, Memory::unknown);
      if (buffer == nullptr || buffer->born > graph.built || buffer->freed < graph.built) return;
      const FindingId id = context.raise({.rule = Rule::use_after_free, .buffer = buffer->id}, [&](Finding& finding) {
        finding.level = level;
        finding.message = "the graph uses a buffer that has been freed since it was built";
        describe(finding, *buffer);
      });
      context.causes.suspect(context.call.site, id);
    };
    for (const Copy& copy : graph.build.copies) {
      check(copy.to.address, Level::error);
      check(copy.from.address, Level::error);
    }
    for (const Fill& fill : graph.build.fills) check(fill.to.address, Level::error);
    for (const Launch& launch : graph.build.launches) {
      for (const Argument& argument : launch.arguments) {
        if (argument.typed_pointer()) check(argument.address(), Level::warning);
      }
    }
  }

  static void given(RuleContext& context, const Launch& launch, const Argument& argument, SiteId site) {
    const Buffer* buffer = freed_under(context.state, argument);
    if (buffer == nullptr) return;
    context.causes.suspect(site, context.raise({Rule::use_after_free, site, buffer->id}, [&](Finding& finding) {
      finding.level = Level::warning;
      finding.kernel = launch.kernel;
      finding.message = kernel_phrase(launch.kernel) + " is given a buffer that has been freed";
      finding.details = {{argument_phrase(argument) + " points into it"}};
      describe(finding, *buffer);
      context.fold_with_same(finding, raw(buffer->freed_at));
    }));
  }
};

}  // namespace

constinit const RuleDefinition use_after_free{
    .rule = Rule::use_after_free,
    .explanation =
        {
            .summary = "A copy, fill, launch or graph uses memory after its free or a device reset.",
            .details =
                "The latest 4096 frees are remembered, and an address that has been given out again gives no finding. "
                "For a kernel, which may never touch the pointer, it is a warning unless a fault follows.",
            .faulty = "cudaFree(d);\n"
                      "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
            .fixed = "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n"
                     "cudaFree(d);\n",
        },
    .make = make<UseAfterFree>,
};

}  // namespace cuaudit::rules
