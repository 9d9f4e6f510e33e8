#include "core/record/recorder.h"

#include <algorithm>
#include <utility>

#include "core/platform/workers.h"
#include "core/probe/driver/driver.h"
#include "core/record/guard.h"

namespace cuaudit::record {
namespace {

bool configures_launch(Api api) {
  return api == Api::api___cudaPushCallConfiguration || api == Api::api_cudaConfigureCall;
}

}  // namespace

bool Recorder::takes(Api api) const {
  if (depth_ != 1) return depth_ == 0;
  const ApiInfo& outer = info(frames_[0].info.api);
  return outer.has(trait::undecoded) && !outer.has(trait::driver) && !frames_[0].begun &&
         info(api).has(trait::driver) && !info(api).has(trait::status_only);
}

void Recorder::find_context(Call& call) const {
  probe::find_context(call);
  if (session_.options.no_verify && call.context == Handle{}) call.context = reported_context_;
}

void Recorder::amend(CallFrame& frame, const CallInfo& call_info) {
  if (session_.options.deep && call_info.parameters != nullptr) guards_.amend(frame, call_info);
}

void Recorder::amend_status_only(const CallInfo& call_info) noexcept {
  if (call_info.api == Api::api_cuStreamAttachMemAsync && session_.options.deep && call_info.parameters != nullptr)
    guarded([&] { guards_.amend_attachment(call_info); });
}

void Recorder::begin(CallFrame& frame, Decoding decode) {
  decode::Request& request = frame.request;
  request.call = {.api = frame.info.api, .entered = session_.now(), .thread = thread_};
  request.kernel = {};
  request.source_graph = {};
  request.captured_graph = nullptr;
  request.sources_read_early = request.succeeded = false;
  request.per_thread = frame.info.per_thread;
  request.old_batch_abi = frame.info.old_batch_abi;
  request.set_stream(nullptr);
  find_context(request.call);
  if (!info(frame.info.api).has(trait::decode_on_exit)) decode(request);

  auto* launch = frame.operation<Launch>();
  if (launch != nullptr && configured_) {
    launch->chevrons = true;
    launch->caller = configured_->caller;
    request.call.site = configured_->site;
    configured_.reset();
  } else {
    request.call.site = sites_.of(frame.info.api, frame.info);
  }
  frame.begun = true;
}

std::optional<int> Recorder::enter(const CallInfo& call_info, Decoding decode) noexcept {
  CallFrame& frame = frames_[depth_++];
  frame.info = call_info;
  frame.begun = frame.captured = false;
  frame.forced_status.reset();
  const ApiInfo& api = info(call_info.api);
  if (api.has(trait::unmaps)) guarded(platform::finish_jobs);
  amend_status_only(call_info);
  if (api.has(trait::status_only) && !injection_.may_choose(call_info)) return std::nullopt;
  guarded([&] {
    if (configures_launch(call_info.api)) {
      decode(frame.request);
      configured_ = {sites_.of(Api::api___cudaPushCallConfiguration, call_info), *call_info.caller};
      return;
    }
    begin(frame, decode);
    session_.writer.set_open_call(thread_, frame.call().site);
    for (Hook* hook : hooks_) hook->before(frame);
    amend(frame, call_info);
  });
  return frame.forced_status;
}

void Recorder::enter_nested(const CallInfo& call_info, Decoding decode) noexcept {
  CallFrame& frame = frames_[depth_ - 1];
  amend_status_only(call_info);
  // The driver call inside a record or a wait adds nothing, and such calls can outnumber all others.
  if (!frame.begun || frame.operation<Order>() != nullptr) return;
  if (info(call_info.api).has(trait::status_only)) return;
  guarded([&] {
    if (info(call_info.api).has(trait::decode_on_exit)) return amend(frame, call_info);
    decode::Request inner{.per_thread = call_info.per_thread, .old_batch_abi = call_info.old_batch_abi};
    decode(inner);
    inner.kernel.symbol = call_info.kernel_symbol;
    for (Hook* hook : hooks_) hook->nested(frame, inner);
    amend(frame, call_info);
  });
}

void Recorder::finish(CallFrame& frame, Decoding decode, int status) {
  if (!frame.begun) begin(frame, decode);
  Call& call = frame.call();
  const bool old_codes = frame.info.runtime != nullptr && frame.info.runtime->old_status_codes && !call.injected;
  call.status = old_codes ? status_from_old_runtime(status) : Status{status};
  frame.request.succeeded = call.succeeded();
  if (call.succeeded()) call.reason.clear();
  if (info(call.api).has(trait::decode_on_exit)) decode(frame.request);
  find_context(call);
  std::for_each(hooks_.rbegin(), hooks_.rend(), [&](Hook* hook) { hook->after(frame); });

  session_.writer.set_open_call(thread_, SiteId::none);
  // The outer call returns an inner call's failure if it is one, under the name that the program knows.
  call.log_only = depth_ > 1 && !call.succeeded();
  frame.tick = session_.feed(call);
  for (Hook* hook : hooks_) hook->recorded(frame);
}

void Recorder::log_success(CallFrame& frame, Decoding decode) {
  begin(frame, decode);
  frame.call().log_only = true;
  session_.feed(frame.call());
}

int Recorder::leave(const CallInfo& call_info, Decoding decode, int status) noexcept {
  CallFrame& frame = frames_[depth_ - 1];
  frame.info.caller = call_info.caller;  // a callback at exit has a stack of its own
  status = injection_.with_injected_error(call_info.api, status);
  if (!configures_launch(call_info.api)) {
    // A status-only call that succeeds changes nothing, but the first call of any kind shows that the process uses
    // CUDA.
    if (frame.begun || status != 0 || session_.now() == 0) {
      guarded([&] { finish(frame, decode, status); });
    } else if (!session_.options.log.empty() && !info(call_info.api).has(trait::frequent)) {
      guarded([&] { log_success(frame, decode); });
    }
  }
  depth_--;
  return status;
}

}  // namespace cuaudit::record
