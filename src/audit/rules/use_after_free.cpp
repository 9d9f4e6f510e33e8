// Work uses memory that has been freed.
#include "audit/phrases.h"
#include "audit/rules/all.h"
#include "model/format.h"

namespace cuaudit::audit {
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
  if (buffer == nullptr || buffer->origin() == Origin::array) return nullptr;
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
  void on_transfer(Scene& scene, const Transfer& transfer) override {
    if (!scene.open_to_blame()) return;
    transfer.any_end([&](const BoundEnd& end) {
      const Buffer* buffer = freed_under(scene.state, end.end.address, end.end.place.memory);
      if (buffer == nullptr || (buffer->origin() == Origin::array) != (end.end.side == Side::array)) return false;
      // A pool keeps freed memory mapped. Elsewhere, success means that the address was given out again unseen.
      if (scene.call.succeeded() && (buffer->origin() != Origin::pooled || !scene.state.conditions.sees_driver))
        return false;
      const FindingId id = scene.diagnose({.rule = Rule::use_after_free, .buffer = buffer->id}, [&](Finding& finding) {
        finding.message = formatted("the {}'s {} has been freed", transfer.noun(), end.role());
        describe(finding, *buffer);
        add_status(finding, scene.call);
        scene.fold_with_same(finding, raw(buffer->freed_at));
      });
      scene.causes.blame_address(end.end.address, id);
      return true;
    });
  }

  void on_launch(Scene& scene, const Kernel& kernel) override {
    if (!scene.call.succeeded()) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer == nullptr && pointer.argument->passing != Passing::member)
        given(scene, kernel.launch, *pointer.argument, scene.call.site);
    }
  }

  // A stale member of a struct is often never read, so it counts only once there is a fault.
  void on_fault(Scene& scene, std::span<const RecentLaunch* const> suspects) override {
    for (const RecentLaunch* suspect : suspects) {
      for (const Argument& argument : suspect->launch.arguments) {
        const Buffer* buffer = argument.passing == Passing::member ? freed_under(scene.state, argument) : nullptr;
        if (buffer != nullptr && buffer->freed < suspect->stamp.tick)
          given(scene, suspect->launch, argument, suspect->site);
      }
    }
  }

  void on_graph_launch(Scene& scene, const Graph& graph) override {
    if (!graph.build.complete || !graph.build.allocations.empty()) return;
    const auto check = [&](Address address, Level level) {
      const Buffer* buffer = freed_under(scene.state, address, Memory::unknown);
      if (buffer == nullptr || buffer->born > graph.built || buffer->freed < graph.built) return;
      const FindingId id = scene.raise({.rule = Rule::use_after_free, .buffer = buffer->id}, [&](Finding& finding) {
        finding.level = level;
        finding.message = "the graph uses a buffer that has been freed since it was built";
        describe(finding, *buffer);
      });
      scene.causes.suspect(scene.call.site, id);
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

  static void given(Scene& scene, const Launch& launch, const Argument& argument, SiteId site) {
    const Buffer* buffer = freed_under(scene.state, argument);
    if (buffer == nullptr) return;
    scene.causes.suspect(site, scene.raise({Rule::use_after_free, site, buffer->id}, [&](Finding& finding) {
      finding.level = Level::warning;
      finding.kernel = launch.kernel;
      finding.message = kernel_phrase(launch.kernel) + " is given a buffer that has been freed";
      finding.details = {{argument_phrase(argument) + " points into it"}};
      describe(finding, *buffer);
      scene.fold_with_same(finding, raw(buffer->freed_at));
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

}  // namespace cuaudit::audit
