// A copy and other work touch one range with nothing to order them.
#include "core/model/format.h"
#include "core/rules/all.h"
#include "core/rules/engine/phrases.h"

namespace cuaudit::rules {
namespace {

// A kernel's argument has no extent. It certainly meets a copy of the whole buffer, or of the slice that it points at.
// The start of a buffer is no such slice, since kernels are often given it with an offset.
bool meets(const Access& kernel, const Access& copy, const Buffer& buffer) {
  if (copy.range.covers(buffer.range())) return true;
  return kernel.range.begin == copy.range.begin && kernel.range.begin != buffer.range().begin;
}

bool conflict(const Access& earlier, const Access& later, const Buffer& buffer) {
  using By = Access::By;
  if (earlier.by != By::copy && later.by != By::copy) return false;
  if (!earlier.certain || !later.certain || (!earlier.writes && !later.writes)) return false;
  if (earlier.by == By::kernel) return meets(earlier, later, buffer);
  return later.by == By::kernel ? meets(later, earlier, buffer) : earlier.range.overlaps(later.range);
}

std::string phrase(const Access& access) {
  if (access.by == Access::By::kernel) return kernel_phrase(access.kernel);
  return access.by == Access::By::copy ? "a copy" : "a fill";
}

std::string_view verb(const Access& access) {
  if (!access.writes) return "reads";
  return access.by == Access::By::kernel ? "may write" : "writes";
}

void check(RuleContext& context, const Buffer& buffer, const Access& later) {
  for (const Access& earlier : buffer.accesses) {
    if (earlier.epoch.stream == context.stream->id || !conflict(earlier, later, buffer)) continue;
    // Calls that overlapped on two threads may have been queued in either order.
    if (earlier.epoch.tick > context.call.entered || context.state.streams.may_precede(earlier.epoch, *context.stream))
      continue;
    const auto describe = [&](Finding& finding, const Access& one, const Access& other, SiteId other_site) {
      finding.message = formatted("{} {} a buffer that {} on another stream {}, with nothing to order them",
                                  phrase(one), verb(one), phrase(other), verb(other));
      finding.details = {{"that work was queued", other_site}};
      finding.help = "use one stream for both, or order them with an event or cudaStreamSynchronize";
    };
    const FindingId id = context.raise({.rule = Rule::stream_race, .buffer = buffer.id}, [&](Finding& finding) {
      describe(finding, later, earlier, earlier.site);
      finding.details.push_back({"only the legacy default stream and blocking streams wait for each other"});
      context.fold_with_same(finding, raw(earlier.epoch.stream) ^ (std::uint64_t{raw(context.stream->id)} << 32U));
    });
    if (later.by == Access::By::kernel) {
      context.raise({Rule::stream_race, earlier.site, buffer.id}, [&](Finding& finding) {
        describe(finding, earlier, later, context.call.site);
        finding.message = "the copy may still be running when the kernel starts";
        finding.cause = id;
      });
    }
    return;
  }
}

class StreamRace final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    if (!context.call.succeeded()) return;
    transfer.any_end([&](const BoundEndpoint& end) {
      if (end.buffer != nullptr) check(context, *end.buffer, access_of(transfer, end));
      return false;
    });
  }

  void on_launch(RuleContext& context, const Kernel& kernel) override {
    if (!context.call.succeeded()) return;
    for (const BoundArgument& pointer : kernel.pointers) {
      if (pointer.buffer != nullptr && !pointer.buffer->accesses.only_kernels())
        check(context, *pointer.buffer, access_of(kernel, pointer));
    }
  }
};

}  // namespace

constinit const RuleDefinition stream_race{
    .rule = Rule::stream_race,
    .explanation =
        {
            .summary = "A copy and other work touch one range, one of them writing, with no ordering between them.",
            .details =
                "Order comes from streams, the legacy default stream, events, host waits and callbacks. A kernel "
                "counts as touching a copy's range when the copy covers its whole buffer or starts where its argument "
                "points. Separate slices, pointers to volatile and members of structs give no finding.",
            .faulty = "scale<<<blocks, 256, 0, non_blocking>>>(d, n);\n"
                      "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
            .fixed = "scale<<<blocks, 256, 0, non_blocking>>>(d, n);\n"
                     "cudaStreamSynchronize(non_blocking);\n"
                     "cudaMemcpy(out, d, bytes, cudaMemcpyDeviceToHost);\n",
        },
    .make = make<StreamRace>,
};

}  // namespace cuaudit::rules
