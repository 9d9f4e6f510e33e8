// The output of a kernel never reaches the host: an upload overwrites it, or the program ends first.
#include <unordered_map>
#include <vector>

#include <algorithm>
#include <unordered_set>
#include <utility>
#include "core/model/libraries.h"
#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

// The first launch since the last download, unless the host has another way to its results.
class UnfetchedLaunch {
 public:
  void on_launch(RuleContext& context, const Kernel& kernel) {
    if (kernel.is_seen_outside) return withdraw(context);
    if (hint_ != FindingId::none && !follows_upload_) return;
    const auto output = std::ranges::find_if(kernel.pointers, [&](const BoundArgument& each) {
      return each.buffer != nullptr && each.may_write() && !fetched_.contains(each.buffer->id);
    });
    // A training loop ends with an update that nobody fetches.
    if (output == kernel.pointers.end() || is_pytorch_kernel(kernel.launch.kernel)) return;
    withdraw(context);
    hint_ = context.raise({.rule = Rule::lost_result,
                           .facts = facts::NeverFetched{output->buffer->site},
                           .level = Level::note,
                           .provisional = true});
  }

  void on_transfer(RuleContext& context, const Transfer& transfer) {
    // The launches before an upload commonly only clear new buffers.
    follows_upload_ |= transfer.is(Direction::upload);
    if (!transfer.is(Direction::download)) return;
    if (transfer.source) fetched_.insert(transfer.source->buffer_id());
    withdraw(context);
  }

  void withdraw(RuleContext& context) {
    follows_upload_ = false;
    if (hint_ != FindingId::none) context.withdraw(std::exchange(hint_, FindingId::none));
  }

  void forget(BufferId buffer) { fetched_.erase(buffer); }

 private:
  FindingId hint_ = FindingId::none;
  bool follows_upload_ = false;
  std::unordered_set<BufferId> fetched_;
};

class LostResult final : public Check {
  struct Output {
    SiteId site;
    std::string_view kernel;
    Tick tick;
    bool was_input;  // the buffer held uploaded data, so the kernel may only have read it
  };
  struct Loss {
    BufferId buffer;
    FindingId finding;
    bool was_input;
  };

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!kernel.accepted) return;
    unfetched_.on_launch(context, kernel);
    withdraw_if(context, [](const Loss& /*loss*/) { return true; });
    // A word of a struct can only end an output.
    for (const BoundArgument& pointer : outputs_.empty() ? kernel.parameters : kernel.pointers) {
      if (pointer.buffer == nullptr) continue;
      const Access access = access_of(kernel, pointer);
      if (access.writes && access.certain) {
        outputs_[pointer.buffer->id] = {context.call.site, kernel.launch.kernel, context.state.now,
                                        !pointer.buffer->written.empty()};
      } else {
        outputs_.erase(pointer.buffer->id);
      }
    }
  }

  void on_graph_launch(RuleContext& context, const Graph& /*graph*/) override {
    withdraw_if(context, [](const Loss& /*loss*/) { return true; });
    outputs_.clear();
    unfetched_.withdraw(context);
  }

  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.call.succeeded()) return;
    unfetched_.on_transfer(context, transfer);
    const bool download = transfer.is(Direction::download);
    if (download) last_download_ = context.state.now;
    const BufferId read = transfer.source ? transfer.source->buffer_id() : BufferId::none;
    outputs_.erase(read);
    withdraw_if(context, [&](const Loss& loss) { return loss.buffer == read || (download && loss.was_input); });

    const auto found = outputs_.find(transfer.to.buffer_id());
    if (found == outputs_.end()) return;
    const Output output = found->second;
    outputs_.erase(found);
    const Buffer& buffer = *transfer.to.buffer;
    const Bytes last_padding = buffer.allocation.pitch - buffer.allocation.row_bytes;
    const bool whole = transfer.to.span.covers({buffer.range().begin, buffer.range().size - last_padding});
    const bool fetched_elsewhere =
        output.was_input && (last_download_ > output.tick || context.state.last_kernel > output.tick);
    // The host reads managed and pinned memory without a call.
    if (!transfer.is(Direction::upload) || !whole || fetched_elsewhere || buffer.memory() != Memory::device ||
        buffer.shared_outside() || buffer.escaped) {
      return;
    }
    const FindingId id = context.raise({.rule = Rule::lost_result,
                                        .facts = facts::LostResult{std::string(output.kernel), output.site},
                                        .buffer = buffer.id,
                                        .provisional = true});
    losses_.push_back({buffer.id, id, output.was_input});
    unfetched_.withdraw(context);
  }

  void on_fault(RuleContext& context, const Fault& /*fault*/) override { unfetched_.withdraw(context); }

  void on_retired(RuleContext& /*context*/, const Buffer& buffer) override {
    outputs_.erase(buffer.id);
    unfetched_.forget(buffer.id);
    std::erase_if(losses_, [&](const Loss& loss) { return loss.buffer == buffer.id; });
  }

  template <class Test>
  void withdraw_if(RuleContext& context, const Test& test) {
    std::erase_if(losses_, [&](const Loss& loss) {
      if (test(loss)) context.withdraw(loss.finding);
      return test(loss);
    });
  }

  UnfetchedLaunch unfetched_;
  std::unordered_map<BufferId, Output> outputs_;
  std::vector<Loss> losses_;
  Tick last_download_ = 0;
};

}  // namespace

constinit const RuleDefinition lost_result{
    .explanation =
        {
            .summary = "An upload overwrites kernel output that was never fetched, and nothing uses it afterwards.",
            .details =
                "This is usually a download written the wrong way round. A reset between iterations gives no finding, "
                "since another launch follows it; nor does refilling an input whose results were fetched from another "
                "buffer. A program that downloads nothing after its last launches gets a note.",
            .faulty = "scale<<<blocks, 256>>>(d, n);\n"
                      "cudaMemcpy(d, out, bytes, cudaMemcpyHostToDevice);\n",
            .fixed = "scale<<<blocks, 256>>>(d, n);\n"
                     "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
        },
    .make = make<LostResult>,
};

}  // namespace cuaudit::rules
