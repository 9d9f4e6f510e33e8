// A kernel that belongs in a graph is launched on a stream that is not being captured.
#include <algorithm>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

constexpr std::size_t candidate_limit = 64;

struct Candidate {
  SiteId site = SiteId::none;
  std::string_view kernel;
  Tick tick = 0;
  bool default_stream = false;
  std::vector<Address> read, written;
};

bool uses(const Graph& graph, const std::vector<Address>& pointers, bool writing) {
  const auto is_among = [&](Address address) { return std::ranges::count(pointers, address) != 0; };
  const auto kernel_uses = [&](const Launch& launch) {
    return std::ranges::any_of(launch.arguments, [&](const Argument& each) {
      return each.passing != Passing::scalar && is_among(each.address()) &&
             (!writing || each.passing != Passing::const_pointer);
    });
  };
  const auto copy_uses = [&](const Copy& copy) {
    return is_among(copy.to.address) || (!writing && is_among(copy.from.address));
  };
  return std::ranges::any_of(graph.build.launches, kernel_uses) || std::ranges::any_of(graph.build.copies, copy_uses);
}

// A stream that is named was chosen, so there the kernel must both feed the graph and be fed by it.
bool belongs_in(const Graph& graph, const Candidate& launch) {
  const bool feeds = uses(graph, launch.written, false);
  const bool is_fed = uses(graph, launch.read, true);
  return launch.default_stream ? feeds || is_fed : feeds && is_fed;
}

class UncapturedLaunch final : public Check {
  void on_launch(RuleContext& context, const Kernel& kernel) override {
    const Call& call = context.call;
    if (!kernel.accepted || !context.state.streams.is_capturing(call.thread)) return;
    Candidate launch{call.site, kernel.launch.kernel, context.state.now,
                     call.stream == legacy_stream || call.stream == per_thread_stream};
    for (const BoundArgument& pointer : kernel.parameters) {
      if (pointer.buffer == nullptr) continue;
      if (pointer.may_write()) launch.written.push_back(pointer.argument->address());
      if (!pointer.may_write() || !pointer.buffer->written.empty()) launch.read.push_back(pointer.argument->address());
    }
    // A kernel with no input sets something up, and need run only once.
    if (!launch.read.empty() && candidates_.size() < candidate_limit) candidates_.push_back(std::move(launch));
  }

  void on_graph_launch(RuleContext& context, const Graph& graph) override {
    std::erase_if(candidates_, [&](const Candidate& launch) {
      if (graph.built < launch.tick) return false;
      if (belongs_in(graph, launch)) {
        context.raise({.rule = Rule::uncaptured_launch,
                       .facts = facts::UncapturedLaunch{context.call.site},
                       .site = launch.site,
                       .kernel = launch.kernel});
      }
      return true;
    });
  }

  std::vector<Candidate> candidates_;
};

}  // namespace

constinit const RuleDefinition uncaptured_launch{
    .explanation =
        {
            .summary = "A kernel is launched during a capture on a stream that is not captured, and the graph shares "
                       "its data.",
            .details = "The kernel runs once, during the capture, and in no launch of the graph. On a default stream "
                       "it is enough "
                       "that it writes what the graph uses or reads what the graph writes; on another stream it must "
                       "do both. A kernel "
                       "with no input, or one that another thread launches, gives no finding.",
            .faulty = "cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);\n"
                      "prepare<<<blocks, 256>>>(d_x, d_z);\n"
                      "update<<<blocks, 256, 0, s>>>(d_x, d_z);\n",
            .fixed = "cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);\n"
                     "prepare<<<blocks, 256, 0, s>>>(d_x, d_z);\n"
                     "update<<<blocks, 256, 0, s>>>(d_x, d_z);\n",
        },
    .make = make<UncapturedLaunch>,
};

}  // namespace cuaudit::rules
