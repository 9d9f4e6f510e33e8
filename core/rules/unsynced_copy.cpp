// An asynchronous download is never waited for.
#include <unordered_map>
#include <vector>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

class UnsyncedCopy final : public Check {
  struct Download {
    Tick tick;
    BufferId buffer;
    FindingId finding;
  };

  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    const Buffer* pinned = transfer.to.buffer;
    if (!context.call.succeeded() || !context.call.is_async()) return;
    // Data that only passes through the host on its way to another buffer needs no wait.
    if (transfer.source && transfer.source->buffer != nullptr)
      forget_buffer(context, transfer.source->buffer->id, true);
    if (!transfer.is(Direction::download) || pinned == nullptr || pinned->memory() != Memory::pinned) return;

    const FindingId id = context.raise({.rule = Rule::unsynced_copy,
                                        .facts = facts::UnsyncedCopy{transfer.bytes()},
                                        .buffer = pinned->id,
                                        .provisional = true});
    // A wait for the latest download from one line is a wait for its earlier ones on that stream.
    std::vector<Download>& downloads = streams_[context.stream->id];
    forget_if(context, downloads, true, [&](const Download& each) { return each.finding == id; });
    downloads.push_back({context.state.now, pinned->id, id});
    buffers_[pinned->id]++;
  }

  // That finding is the proof of this fault, and has the line of the read.
  void on_early_read(RuleContext& context, const EarlyRead& read) override {
    const Buffer* buffer = context.state.buffers.live_at(read.address);
    if (buffer != nullptr && read.kernel.empty()) forget_buffer(context, buffer->id, true);
  }

  // Releasing the destination does wait, but then it is too late to read it.
  void on_retired(RuleContext& context, const Buffer& buffer) override { forget_buffer(context, buffer.id, false); }

  void after_call(RuleContext& context) override {
    if (streams_.empty()) return;
    const state::Streams& streams = context.state.streams;
    // A wait that fails is still a wait.
    const bool faulted = is_sticky(context.call.status);
    const auto check = [&](state::StreamId stream, std::vector<Download>& downloads) {
      forget_if(context, downloads, true, [&](const Download& each) {
        return faulted || streams.may_be_seen({stream, each.tick});
      });
      return downloads.empty();
    };
    if (faulted || streams.all_may_be_seen()) {
      for (auto next = streams_.begin(); next != streams_.end();)
        next = check(next->first, next->second) ? streams_.erase(next) : std::next(next);
    }
    for (const state::StreamId stream : streams.newly_seen()) {
      if (const auto found = streams_.find(stream); found != streams_.end() && check(stream, found->second))
        streams_.erase(found);
    }
  }

  void forget_buffer(RuleContext& context, BufferId buffer, bool withdraw) {
    if (!buffers_.contains(buffer)) return;
    for (auto& [stream, downloads] : streams_)
      forget_if(context, downloads, withdraw, [&](const Download& each) { return each.buffer == buffer; });
  }

  template <class Test>
  void forget_if(RuleContext& context, std::vector<Download>& downloads, bool withdraw, const Test& test) {
    std::erase_if(downloads, [&](const Download& download) {
      if (!test(download)) return false;
      if (withdraw) context.withdraw(download.finding);
      if (--buffers_[download.buffer] == 0) buffers_.erase(download.buffer);
      return true;
    });
  }

  std::unordered_map<state::StreamId, std::vector<Download>> streams_;
  std::unordered_map<BufferId, std::size_t> buffers_;  // how many of those downloads each is the destination of
};

}  // namespace

constinit const RuleDefinition unsynced_copy{
    .explanation =
        {
            .summary = "An asynchronous download into pinned memory is never waited for.",
            .details =
                "Any wait that covers it counts: for its stream, an event or the device, a successful query, a later "
                "blocking copy, a host callback, or a cudaFree. A read that comes before a later wait is not found.",
            .faulty = "cudaMemcpyAsync(out, d, bytes, cudaMemcpyDeviceToHost, s);\n"
                      "print(out);\n",
            .fixed = "cudaMemcpyAsync(out, d, bytes, cudaMemcpyDeviceToHost, s);\n"
                     "cudaStreamSynchronize(s);\n"
                     "print(out);\n",
        },
    .make = make<UnsyncedCopy>,
};

}  // namespace cuaudit::rules
