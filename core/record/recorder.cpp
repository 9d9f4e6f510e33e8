#include "core/record/recorder.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/model/format.h"
#include "core/probe/driver/driver.h"
#include "core/record/isolation.h"

namespace cuaudit::record {
namespace {

bool configures_launch(Api api) {
  return api == Api::api___cudaPushCallConfiguration || api == Api::api_cudaConfigureCall;
}

void reuse(decode::Request& request, const CallInfo& call_info) {
  request.call.reuse_for(call_info.api);
  request.kernel = {};
  request.source_graph = {};
  request.captured_graph = nullptr;
  request.sources_read_early = request.succeeded = false;
  request.per_thread = call_info.per_thread;
  request.old_batch_abi = call_info.old_batch_abi;
  request.set_stream(nullptr);
}

// Each hook keeps its own type, so its steps are direct calls, and those that it lacks cost nothing.
template <bool reversed = false, class... Hooks, class Step>
void run(const std::tuple<Hooks&...>& hooks, const Step& step) {
  const auto run_one = [&](auto& hook) {
    if (hook.is_used) step(hook);
  };
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    (run_one(std::get<(reversed ? sizeof...(Hooks) - 1 - index : index)>(hooks)), ...);
  }
  (std::index_sequence_for<Hooks...>());
}

}  // namespace

auto Recorder::hooks() {
  return std::tie(contexts_, deferred_, statistics_, copies_, redzones_, memory_, launches_, traces_, summaries_,
                  graphs_, breadcrumbs_, injection_);
}

bool Recorder::takes_inner(Api api) const {
  if (depth_ != 1) return false;
  const ApiInfo& outer = info(frames_[0].info.api);
  return outer.has(trait::undecoded) && !outer.has(trait::driver) && !frames_[0].begun &&
         info(api).has(trait::driver) && !info(api).has(trait::status_only);
}

// A signal handler can leave a call by siglongjmp, as a test's timeout does. A wrapper's call is still in progress if
// its return address is on the stack. A callback has no such frame, but no API is called inside itself.
bool Recorder::has_left_call(Api api, platform::ReturnSlot caller) noexcept {
  const CallFrame& outer = frames_[0];
  if (outer.info.runtime == nullptr) return outer.info.api == api;
  const std::uint64_t distance = address_of(outer.info.caller) - address_of(caller);
  const std::uint64_t nesting = raw(*caller) ^ distance << 40U ^ raw(outer.info.api);
  bool& known = recent_nestings_[nesting];
  known = known || known_nestings_.contains(nesting);
  if (known) return false;
  bool left = false;
  run_isolated([&] {
    const std::vector<platform::ReturnSlot> slots = platform::unwind(caller).slots;
    left = caller == outer.info.caller || *outer.info.caller != outer.return_address ||
           (slots.back() > outer.info.caller && std::ranges::count(slots, outer.info.caller) == 0);
    if (!left) known_nestings_.insert(nesting);
  });
  return left;
}

// The hooks let go of what they hold, as for a call that failed.
void Recorder::abandon_calls() {
  for (; depth_ != 0; depth_--) {
    CallFrame& frame = frames_[depth_ - 1];
    if (!frame.begun) continue;
    frame.call().status = Status::unloading;
    run<true>(hooks(), [&](auto& hook) { hook.after(frame); });
    run(hooks(), [&](auto& hook) { hook.recorded(frame); });
  }
  session_.writer.set_open_call(thread_, SiteId::none);
  session_.feed(Unchecked{
      Omission::unfinished_calls,
      formatted("a thread jumped out of {}, so what that call did is not known", api_name(frames_[0].info.api))});
}

void Recorder::find_context(Call& call) {
  context_reader_.find(call);
  if (session_.options.no_verify && call.context == Handle{}) call.context = reported_context_;
}

void Recorder::amend(CallFrame& frame, const CallInfo& call_info) {
  if (redzones_.is_used && call_info.parameters != nullptr) redzones_.amend(frame, call_info);
}

void Recorder::amend_status_only(const CallInfo& call_info) noexcept {
  if (call_info.api == Api::api_cuStreamAttachMemAsync && redzones_.is_used && call_info.parameters != nullptr)
    run_isolated([&] { redzones_.amend_attachment(call_info); });
}

void Recorder::begin(CallFrame& frame, Decoding decode) {
  decode::Request& request = frame.request;
  if (auto* earlier = frame.operation<Launch>()) spare_arguments_ = std::move(earlier->arguments);
  reuse(request, frame.info);
  request.call.entered = session_.now();
  request.call.thread = thread_;
  find_context(request.call);
  if (!info(frame.info.api).has(trait::decode_on_exit)) decode(request);

  auto* launch = frame.operation<Launch>();
  if (launch != nullptr) {
    spare_arguments_.clear();
    launch->arguments.swap(spare_arguments_);
  }
  if (launch != nullptr && configured_) {
    launch->chevrons = true;
    launch->caller = configured_->caller;
    request.call.site = configured_->site;
    configured_.reset();
  } else {
    request.call.site = sites_.of(frame.info.api, frame.info);
  }
  if (const Label label = launch != nullptr ? current_label() : Label{}; !label.text.empty())
    launch->call_path = std::exchange(request.call.site, sites_.with_label(request.call.site, label));
  frame.begun = true;
}

void Recorder::at_entry(CallFrame& frame, Decoding decode) noexcept {
  const CallInfo& call_info = frame.info;
  const ApiInfo& api = info(call_info.api);
  // Such a call may use new memory, or take memory away as cudaGraphicsUnmapResources does.
  if (api.has(trait::undecoded) && !api.has(trait::frequent))
    run_isolated([&] {
      session_.late_uploads.before_other_call();
      session_.poisoner.await();
      session_.open_table.flush();
    });
  amend_status_only(call_info);
  if (api.has(trait::status_only) && !injection_.may_choose(call_info)) return;
  run_isolated([&] {
    if (configures_launch(call_info.api)) {
      decode(frame.request);
      configured_ = {sites_.of(Api::api___cudaPushCallConfiguration, call_info), *call_info.caller};
      return;
    }
    begin(frame, decode);
    session_.writer.set_open_call(thread_, frame.call().site);
    run(hooks(), [&](auto& hook) { hook.before(frame); });
    amend(frame, call_info);
  });
}

void Recorder::enter_nested(const CallInfo& call_info, Decoding decode) noexcept {
  CallFrame& frame = frames_[depth_ - 1];
  amend_status_only(call_info);
  // The driver call inside a record or a wait adds nothing, and such calls can outnumber all others.
  if (!frame.begun || frame.operation<Order>() != nullptr) return;
  if (info(call_info.api).has(trait::status_only)) return;
  run_isolated([&] {
    if (info(call_info.api).has(trait::decode_on_exit)) return amend(frame, call_info);
    reuse(inner_, call_info);
    decode(inner_);
    inner_.kernel.symbol = call_info.kernel_symbol;
    run(hooks(), [&](auto& hook) { hook.nested(frame, inner_); });
    amend(frame, call_info);
  });
}

void Recorder::launch_starts(const probe::StartingLaunch& starting) noexcept {
  if (depth_ != 0) run_isolated([&] { traces_.launch_starts(frames_[depth_ - 1], starting); });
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
  run<true>(hooks(), [&](auto& hook) { hook.after(frame); });

  // The outer call returns an inner call's failure if it is one, under the name that the program knows.
  call.log_only = depth_ > 1 && !call.succeeded();
  frame.tick = session_.feed(call);
  run(hooks(), [&](auto& hook) { hook.recorded(frame); });
  session_.writer.set_open_call(thread_, SiteId::none);
}

// Kokkos selects its device again before every call, which would make up a fifth of a log for `diff`.
void Recorder::log_success(CallFrame& frame, Decoding decode) {
  const Handle earlier_context = frame.call().context;
  if (frame.info.api == Api::api_cudaSetDevice && session_.options.deep && earlier_context != Handle{} &&
      probe::current_context().context == earlier_context)
    return;
  begin(frame, decode);
  frame.call().log_only = true;
  session_.feed(frame.call());
}

int Recorder::at_exit(CallFrame& frame, Decoding decode, int status) noexcept {
  status = injection_.with_injected_error(frame.info.api, status);
  if (!configures_launch(frame.info.api)) {
    if (must_record(frame, status)) {
      run_isolated([&] { finish(frame, decode, status); });
    } else if (!session_.options.log.empty()) {
      run_isolated([&] { log_success(frame, decode); });
    }
  }
  return status;
}

}  // namespace cuaudit::record
