// Work uses memory that has been freed.
#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"
#include "core/rules/engine/trace_facts.h"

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

Evidence evidence_of(const Buffer& buffer) { return {.identity = {{Link::same_free, raw(buffer.freed_at)}}}; }

// For a launch, which may never touch the pointer.
Evidence risk_of(const State& state, const Buffer& buffer) {
  Evidence evidence = evidence_of(buffer);
  evidence.risk = {state.now};
  return evidence;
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
      context.diagnose({.rule = Rule::use_after_free,
                        .facts = facts::FreedEndpoint{transfer.kind(), end.role(), free_of(*buffer)},
                        .buffer = buffer->id,
                        .evidence = evidence_of(*buffer)});
      return true;
    });
  }

  // A stale word inside a struct is often never read, so it does not count.
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!kernel.accepted) return;
    for (const BoundArgument& pointer : kernel.parameters) {
      if (pointer.buffer != nullptr) {
        judge_region(context, pointer);
        continue;
      }
      const Buffer* buffer = freed_under(context.state, *pointer.argument);
      if (buffer == nullptr) continue;
      context.raise({.rule = Rule::use_after_free,
                     .facts = facts::FreedArgument{*pointer.argument, free_of(*buffer)},
                     .buffer = buffer->id,
                     .level = Level::warning,
                     .evidence = risk_of(context.state, *buffer)});
    }
  }

  static void judge_region(RuleContext& context, const BoundArgument& pointer) {
    const Address address = pointer.argument->address();
    const state::Region* region = pointer.buffer->regions.at(address);
    if (region == nullptr || region->is_live()) return;
    // It may be the end of a live region.
    if (const state::Region* below = pointer.buffer->regions.at(Address{raw(address) - 1});
        below != nullptr && below->is_live())
      return;
    context.raise({.rule = Rule::use_after_free,
                   .facts = facts::FreedArgument{*pointer.argument, {region->released_at}},
                   .level = Level::warning});
  }

  void on_trace(RuleContext& context, const TracedLaunch& traced) override {
    std::vector<StrayAccess> strays = traced.trace.strays;
    if (const auto& fault = traced.trace.fault) strays.push_back({*fault, {fault->address, fault->size}});
    for (const StrayAccess& stray : strays) {
      const Buffer* buffer = freed_buffer_of(context.state, traced.trace, stray);
      if (buffer == nullptr || buffer->freed > traced.epoch.tick) continue;
      if (const FindingId known = context.blame().risk_of(traced.epoch.tick); known != FindingId::none)
        return context.add_kernel_site(known, stray.first.code);
      Evidence evidence = evidence_of(*buffer);
      evidence.risk = {traced.epoch.tick};
      context.raise({.rule = Rule::use_after_free,
                     .facts = facts::FreedAccess{traced.launch->call, stray.first, free_of(*buffer)},
                     .buffer = buffer->id,
                     .site = traced.launch->site,
                     .level = Level::warning,
                     .kernel = traced.launch->kernel,
                     .kernel_sites = {stray.first.code},
                     .evidence = std::move(evidence)});
      return;
    }
  }

  void on_graph_launch(RuleContext& context, const Graph& graph) override {
    for (const CapturedEnd& end : std::get<GraphLaunch>(context.call.operation).freed_blocks) {
      const facts::Role role = end.destination ? facts::Role::destination : facts::Role::source;
      context.raise(
          {.rule = Rule::use_after_free, .facts = facts::FreedHostBlock{role, context.call.site}, .site = end.site});
    }
    if (!graph.build.complete || !graph.build.allocations.empty()) return;
    const auto check = [&](Address address, Level level) {
      const Buffer* buffer = freed_under(context.state, address, Memory::unknown);
      if (buffer == nullptr || buffer->born > graph.built || buffer->freed < graph.built) return;
      context.raise({.rule = Rule::use_after_free,
                     .facts = facts::FreedInGraph{free_of(*buffer)},
                     .buffer = buffer->id,
                     .level = level,
                     .evidence = risk_of(context.state, *buffer)});
    };
    for (const Copy& copy : graph.summary.copies) {
      check(copy.to.address, Level::error);
      check(copy.from.address, Level::error);
    }
    for (const Fill& fill : graph.summary.fills) check(fill.to.address, Level::error);
    for (const Launch& launch : graph.summary.launches) {
      for (const Argument& argument : launch.arguments) {
        if (argument.typed_pointer()) check(argument.address(), Level::warning);
      }
    }
  }
};

}  // namespace

constinit const RuleDefinition use_after_free{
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
