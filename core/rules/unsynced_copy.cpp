// An asynchronous download is never waited for.
#include <vector>

#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

class UnsyncedCopy final : public Check {
  struct Download {
    Epoch epoch;
    BufferId buffer;
    FindingId finding;
  };

  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    const Buffer* pinned = transfer.to.buffer;
    if (!context.call.succeeded() || !context.call.is_async()) return;
    // Data that only passes through the host on its way to another buffer needs no wait.
    if (transfer.source && transfer.source->buffer != nullptr) {
      forget_if(context, true, [&](const Download& each) { return each.buffer == transfer.source->buffer->id; });
    }
    if (!transfer.is(Direction::download) || pinned == nullptr || pinned->memory() != Memory::pinned) return;
    const StreamId stream = context.stream->id;
    const FindingId id =
        context.raise({.rule = Rule::unsynced_copy, .buffer = pinned->id, .provisional = true}, [&](Finding& finding) {
          finding.message =
              formatted("the asynchronous download of {} is never waited for", format_size(transfer.bytes()));
          finding.details = {{"the call returns before the data arrives, so the host may read what was there before"}};
          finding.help = "call cudaStreamSynchronize on its stream before reading the result";
        });
    // A wait for the latest download from one line is a wait for its earlier ones on that stream.
    forget_if(context, true, [&](const Download& each) { return each.finding == id && each.epoch.stream == stream; });
    downloads_.push_back({{stream, context.state.now}, pinned->id, id});
  }

  // Releasing the destination does wait, but then it is too late to read it.
  void on_retired(RuleContext& context, const Buffer& buffer) override {
    forget_if(context, false, [&](const Download& each) { return each.buffer == buffer.id; });
  }

  void after_call(RuleContext& context) override {
    // A wait that fails is still a wait.
    const bool faulted = is_sticky(context.call.status);
    forget_if(context, true,
              [&](const Download& each) { return faulted || context.state.streams.may_be_seen(each.epoch); });
  }

  template <class Test>
  void forget_if(RuleContext& context, bool withdraw, const Test& test) {
    std::erase_if(downloads_, [&](const Download& download) {
      const bool chosen = test(download);
      if (chosen && withdraw) context.findings.withdraw(download.finding);
      return chosen;
    });
  }

  std::vector<Download> downloads_;
};

}  // namespace

constinit const RuleDefinition unsynced_copy{
    .rule = Rule::unsynced_copy,
    .explanation =
        {
            .summary = "An asynchronous download into pinned memory is never waited for.",
            .details =
                "Any wait that covers it counts: for its stream, an event or the device, a successful query, a later "
                "blocking copy, a host callback, or a cudaFree. The host's reads cannot be seen, so a read that comes "
                "before a later wait is not found.",
            .faulty = "cudaMemcpyAsync(out, d, bytes, cudaMemcpyDeviceToHost, s);\n"
                      "print(out);\n",
            .fixed = "cudaMemcpyAsync(out, d, bytes, cudaMemcpyDeviceToHost, s);\n"
                     "cudaStreamSynchronize(s);\n"
                     "print(out);\n",
        },
    .make = make<UnsyncedCopy>,
};

}  // namespace cuaudit::rules
