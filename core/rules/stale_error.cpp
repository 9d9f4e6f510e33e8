// A check of the last error reads what an earlier call left there, and takes it for the error of later work.
#include <unordered_map>

#include "core/rules/all.h"

namespace cuaudit::rules {
namespace {

class StaleError final : public Check {
  // What a thread's last-error slot holds.
  struct Left {
    Api api;
    Status status;
    SiteId site;
    SiteId handled_at;  // the call itself, or a peek that came before any other work
    FindingId finding;
    SiteId worked_at = SiteId::none;
  };

  void after_call(RuleContext& context) override {
    const Call& call = context.call;
    if (call.succeeded() && slots_.empty()) return;
    if (info(call.api).has(trait::driver) || is_any<LibraryCall>(call.operation)) return;
    const auto* read = std::get_if<ReadLastError>(&call.operation);
    if (read == nullptr && !call.succeeded()) return note_failure(context);
    const auto slot = slots_.find(call.thread);
    if (slot == slots_.end()) return;
    if (is_any<Launch, GraphLaunch, Copy, CopyBatch, Fill>(call.operation)) slot->second.worked_at = call.site;
    if (read == nullptr) return;
    if (call.status == slot->second.status) judge(context, slot->second);
    if (read->clears) slots_.erase(slot);
  }

  void note_failure(const RuleContext& context) {
    constexpr std::size_t thread_limit = 4096;
    const Call& call = context.call;
    if (call.status == Status::not_ready) return;
    if (slots_.size() == thread_limit) slots_.clear();
    slots_.erase(call.thread);
    if (!is_sticky(call.status) && !is_outage(call.status))
      slots_.emplace(call.thread, Left{call.api, call.status, call.site, call.site, context.diagnosis()});
  }

  static void judge(RuleContext& context, Left& left) {
    const Call& call = context.call;
    if (left.worked_at == SiteId::none) {
      left.handled_at = call.site;
      return;
    }
    context.raise({.rule = Rule::stale_error,
                   .facts = facts::StaleError{std::string(api_name(left.api)), left.status,
                                              std::string(api_name(call.api)), call.site, left.worked_at},
                   .site = left.site,
                   .if_read = {left.handled_at, call.site},
                   .evidence = {.left_error = left.finding}});
  }

  std::unordered_map<std::uint32_t, Left> slots_;
};

}  // namespace

constinit const RuleDefinition stale_error{
    .explanation =
        {
            .summary = "A later check reads the error that a handled call left behind.",
            .details =
                "Testing a call's status does not clear the thread's last error. So the next cudaGetLastError "
                "returns it, and a launch or copy that worked seems to have failed. The finding is placed at the "
                "call that failed.",
            .faulty = "if (cudaMalloc(&d, large) != cudaSuccess) check(cudaMalloc(&d, small));\n"
                      "scale<<<blocks, 256>>>(d, n);\n"
                      "check(cudaGetLastError());\n",
            .fixed = "if (cudaMalloc(&d, large) != cudaSuccess) {\n"
                     "  cudaGetLastError();\n"
                     "  check(cudaMalloc(&d, small));\n"
                     "}\n",
        },
    .make = make<StaleError>,
};

}  // namespace cuaudit::rules
