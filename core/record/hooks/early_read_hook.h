// Ends the watch for early reads at any call that could wait for a kernel or use its memory.
#pragma once

#include "core/record/call_frame.h"
#include "core/record/session.h"

namespace cuaudit::record {

class EarlyReadHook final : public Hook {
 public:
  explicit EarlyReadHook(Session& session) : reads_(session.early_reads) {}

  void before(CallFrame& frame) override {
    if (reads_.is_watching() && !only_queues(frame.call()) && !polls(frame.call())) reads_.finish();
  }

  void after(CallFrame& frame) override {
    if (reads_.is_watching() && polls(frame.call()) && frame.call().status != Status::not_ready) reads_.finish();
  }

 private:
  static bool only_queues(const Call& call) {
    const auto* order = std::get_if<Order>(&call.operation);
    return is_any<Launch>(call.operation) || (order != nullptr && order->ordering == Ordering::record_event);
  }

  static bool polls(const Call& call) {
    return call.api == Api::api_cudaStreamQuery || call.api == Api::api_cudaEventQuery ||
           call.api == Api::api_cuStreamQuery || call.api == Api::api_cuEventQuery;
  }

  EarlyReads& reads_;
};

}  // namespace cuaudit::record
