// The host reads pinned or managed memory that queued work has yet to write.
#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

class EarlyReadCheck final : public Check {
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
                   .kernel = read.kernel});
  }
};

}  // namespace

constinit const RuleDefinition early_read{
    .rule = Rule::early_read,
    .explanation =
        {
            .summary = "The host reads pinned or managed memory that queued work has yet to write.",
            .details = "It needs --deep, which protects the pages that a kernel or an asynchronous download may write, "
                       "until the next call that could wait for that work. The first element that the host reads "
                       "meanwhile is compared with its value once the work has ended. Elements that stay as they were, "
                       "and flags that the host reads again, give no finding.",
            .faulty = "add_up<<<blocks, 256>>>(values, sum);\n"
                      "printf(\"%f\\n\", *sum);\n",
            .fixed = "add_up<<<blocks, 256>>>(values, sum);\n"
                     "cudaDeviceSynchronize();\n"
                     "printf(\"%f\\n\", *sum);\n",
        },
    .make = make<EarlyReadCheck>,
};

}  // namespace cuaudit::rules
