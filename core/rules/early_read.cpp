// A kernel may write memory that the host can read, and the program never waits for it.
#include <algorithm>
#include <deque>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

constexpr std::size_t launch_limit = 32;

bool is_host_visible(const Buffer& buffer) {
  return buffer.memory() == Memory::managed || buffer.memory() == Memory::pinned;
}

// The host can tell without any call that such a kernel has ended.
bool is_flag(const BoundArgument& pointer) {
  return pointer.argument->passing == Passing::volatile_pointer ||
         pointer.argument->type.find("atomic") != std::string_view::npos;
}

// A word of a struct does not show whether the kernel writes through it, or uses it at all.
bool is_output(const BoundArgument& pointer) {
  return pointer.buffer != nullptr && pointer.may_write() && pointer.argument->passing != Passing::member;
}

class EarlyReadCheck final : public Check {
  struct Unawaited {
    Epoch epoch;
    FindingId finding;
    std::vector<BufferId> outputs;       // that are still allocated, in any memory
    std::vector<BufferId> host_buffers;  // all that it was given
    bool waited_for_by_free = false;     // of one of those, by when the host has done its reading

    // An output that goes on to other work of the GPU's need not be meant for the host.
    [[nodiscard]] bool has_output(const Buffer& buffer) const { return std::ranges::count(outputs, buffer.id) != 0; }
  };

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    const Conditions& conditions = context.state.conditions;
    if (!kernel.accepted || conditions.launch_blocking || conditions.sees_host_reads) return;
    withdraw_if(context, [&](const Unawaited& launch) {
      return std::ranges::any_of(kernel.pointers, [&](const BoundArgument& each) {
        return each.buffer != nullptr && launch.has_output(*each.buffer);
      });
    });
    if (!kernel.uses_host_memory || !kernel.launch.events.empty() || std::ranges::any_of(kernel.pointers, is_flag))
      return;
    const auto output = std::ranges::find_if(kernel.pointers, [](const BoundArgument& each) {
      return is_output(each) && is_host_visible(*each.buffer) && !each.buffer->shared_outside();
    });
    if (output == kernel.pointers.end()) return;
    if (launches_.size() == launch_limit) {
      context.withdraw(launches_.front().finding);
      launches_.pop_front();
    }
    Unawaited& launch = launches_.emplace_back(
        Unawaited{{context.stream->id, context.state.now},
                  context.raise({.rule = Rule::early_read,
                                 .facts = facts::UnawaitedOutput{*output->argument, output->buffer->memory()},
                                 .buffer = output->buffer->id,
                                 .provisional = true})});
    for (const BoundArgument& pointer : kernel.pointers) {
      if (is_output(pointer)) launch.outputs.push_back(pointer.buffer->id);
      if (pointer.buffer != nullptr && is_host_visible(*pointer.buffer))
        launch.host_buffers.push_back(pointer.buffer->id);
    }
  }

  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    transfer.for_each_buffer([&](const BoundEndpoint& end) {
      withdraw_if(context, [&](const Unawaited& launch) { return launch.has_output(*end.buffer); });
    });
  }

  void on_graph_launch(RuleContext& context, const Graph& /*graph*/) override {
    withdraw_if(context, [](const Unawaited& /*launch*/) { return true; });
  }

  // Once all of a launch's outputs are gone, its finding stands.
  void on_retired(RuleContext& /*context*/, const Buffer& buffer) override {
    for (Unawaited& launch : launches_) {
      launch.waited_for_by_free |= std::ranges::count(launch.host_buffers, buffer.id) != 0;
      std::erase(launch.outputs, buffer.id);
    }
    std::erase_if(launches_, [](const Unawaited& launch) { return launch.outputs.empty(); });
  }

  void after_call(RuleContext& context) override {
    const Call& call = context.call;
    withdraw_if(context, [&](const Unawaited& launch) {
      if (launch.waited_for_by_free && !is_any<Order, Copy>(call.operation)) return false;
      // A wait that fails is still a wait.
      return is_sticky(call.status) || context.state.streams.may_be_seen(launch.epoch);
    });
  }

  void on_early_read(RuleContext& context, const EarlyRead& read) override {
    const Buffer* buffer = context.state.buffers.live_at(read.address);
    if (buffer == nullptr) return;
    const facts::Elements element{.allocated = buffer->site,
                                  .buffer_size = buffer->range().size,
                                  .element = read.element,
                                  .offset = static_cast<std::int64_t>(read.address - buffer->range().begin),
                                  .count = 1,
                                  .bits = read.read};
    context.raise({.rule = Rule::early_read,
                   .facts = facts::EarlyRead{element, read.written, read.queued},
                   .buffer = buffer->id,
                   .site = read.site,
                   .level = Level::error,
                   .kernel = read.kernel});
  }

  template <class Test>
  void withdraw_if(RuleContext& context, const Test& test) {
    if (launches_.empty()) return;
    std::erase_if(launches_, [&](const Unawaited& launch) {
      if (!test(launch)) return false;
      context.withdraw(launch.finding);
      return true;
    });
  }

  std::deque<Unawaited> launches_;
};

}  // namespace

constinit const RuleDefinition early_read{
    .explanation =
        {
            .summary = "A kernel may write managed or pinned memory, and the program never waits for it.",
            .details =
                "It fires when that memory is freed, or the program ends, with no wait after the launch and no copy or "
                "kernel that uses one of its outputs. The host's reads are not seen, so a read that comes before a "
                "later wait is not found. A const pointer is no output, and a kernel that is given a volatile or "
                "atomic "
                "flag gets no finding, because the host may be polling that flag.",
            .faulty = "add_up<<<blocks, 256>>>(values, sum);\n"
                      "printf(\"%f\\n\", *sum);\n",
            .fixed = "add_up<<<blocks, 256>>>(values, sum);\n"
                     "cudaDeviceSynchronize();\n"
                     "printf(\"%f\\n\", *sum);\n",
        },
    .make = make<EarlyReadCheck>,
};

}  // namespace cuaudit::rules
