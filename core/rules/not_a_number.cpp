// NaNs that a kernel computed reach the host.
#include "core/rules/all.h"
#include "core/rules/engine/shared_facts.h"
#include "core/rules/provenance/provenance.h"

namespace cuaudit::rules {
namespace {

class NotANumber final : public Check {
  void on_transfer(RuleContext& context, const Transfer& transfer) override {
    const Buffer* buffer = downloaded_output(context.state, transfer);
    if (buffer == nullptr) return;
    const Statistics statistics = transfer.copy->statistics.value_or(Statistics{});
    if (statistics.nans == 0) return;
    context.raise({.rule = Rule::not_a_number,
                   .facts = facts::NansInDownload{statistics.nans, statistics.first_nan, buffer->last_writer},
                   .level = Level::note});
  }

  void on_launch_result(RuleContext& context, const LaunchResult& launch_result) override {
    for (const Arrival& arrival : nans_reaching_host(launch_result)) {
      const Origin& origin = *arrival.origin;
      if (origin.kind != Origin::Kind::nan && origin.kind != Origin::Kind::infinity) continue;
      facts::NotANumber facts{*origin.launch, origin.first,       std::nullopt,         arrival.download,
                              arrival.count,  origin.work_beside, origin.input_unjudged};
      if (origin.unread) facts.unread = origin.unread->facts();
      facts.traced = origin.traced != nullptr;
      if (origin.made_nan != nullptr) facts.made_nan = *origin.made_nan;
      context.raise({.rule = Rule::not_a_number,
                     .facts = std::move(facts),
                     .buffer = origin.buffer,
                     .site = origin.launch->site,
                     .kernel = origin.launch->kernel});
    }
  }
};

}  // namespace

constinit const RuleDefinition not_a_number{
    .explanation =
        {
            .summary = "NaNs that a kernel computed reach the host.",
            .details = "By default it is a note at the download. With --deep it names the launch and the element where "
                       "they, or the infinities behind them, first appeared. The type comes from the kernel's "
                       "signature, or else from the values in a trace. NaNs that were uploaded or stored as the "
                       "constant NAN, masks of minus infinity, and buffers whose type stays unknown give no finding.",
            .faulty = "share[i] = expf(score[i]) / total;\n",
            .fixed = "share[i] = expf(score[i] - highest) / total;\n",
        },
    .make = make<NotANumber>,
};

}  // namespace cuaudit::rules
