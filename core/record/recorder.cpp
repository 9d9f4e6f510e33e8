#include "core/record/recorder.h"

#include <pthread.h>

#include "core/model/format.h"
#include "core/model/text.h"
#include "core/probe/driver/cuda_pages.h"
#include "core/probe/driver/graphs.h"
#include "core/probe/driver/pointers.h"
#include "core/record/injector.h"
#include "core/state/hazards.h"

namespace cuaudit::record {
namespace {

// Not a thread_local object: those are destroyed before the static destructors that still call CUDA.
constinit thread_local Recorder* current = nullptr;

pthread_key_t cleanup_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* recorder) {
      delete static_cast<Recorder*>(recorder);
      current = nullptr;
    });
    return made;
  }();
  return key;
}

bool configures_launch(Api api) {
  return api == Api::api___cudaPushCallConfiguration || api == Api::api_cudaConfigureCall;
}

bool reads_last_error(Api api) { return api == Api::api_cudaGetLastError || api == Api::api_cudaPeekAtLastError; }

template <class... Kinds>
bool is_any(const Operation& operation) {
  return (std::holds_alternative<Kinds>(operation) || ...);
}

std::string describe(const Runtime* runtime) {
  int version = 0;
  if (runtime == nullptr || runtime->version == nullptr || runtime->version(&version) != 0) return {};
  return formatted("{}.{} ({})", version / 1000, version % 1000 / 10, runtime->is_static ? "static" : "shared");
}

}  // namespace

Recorder* Recorder::of_this_thread() noexcept {
  if (in_own_code) return nullptr;
  Session* now = session();
  if (now == nullptr) return nullptr;
  if (current != nullptr && &current->session_ == now) return current;
  // After a fork, the parent's recorder is left alone: it may be in the middle of a call.
  current = nullptr;
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): `guarded` catches it
  guarded([&] { pthread_setspecific(cleanup_key(), current = new Recorder(*now)); });
  return current;
}

bool Recorder::is_recording() noexcept { return current != nullptr && current->in_call_; }

SiteId Recorder::site_of(const CallInfo& call_info) {
  SiteId site = stacks_.find(call_info.caller, raw(call_info.api));
  if (site != SiteId::none) return site;
  const platform::Unwound stack = platform::unwind(call_info.caller);
  const Api api = configures_launch(call_info.api) ? Api::api___cudaPushCallConfiguration : call_info.api;
  site = session_.sites.number(info(api).name, call_info.runtime == nullptr, stack.addresses);
  stacks_.add(call_info.caller, raw(call_info.api), stack, site);
  return site;
}

void Recorder::on_driver_log(void* /*data*/, int level, char* message, std::size_t length) {
  constexpr std::size_t longest = 400;
  if (in_own_code || current == nullptr || !current->begun_ || level != 0) return;
  guarded([&] {
    const std::string_view text = trim({message, strnlen(message, std::min(length, longest))});
    std::string& reason = current->request_.call.reason;
    if (reason.empty() && !text.starts_with("Returning ")) reason = text;
  });
}

// Once for each context, at a moment when no kernel can be running.
void Recorder::prepare_context(const Runtime* runtime) {
  const Call& call = request_.call;
  if (call.context == prepared_context_ || call.device < 0) return;
  if (call.context == session_.prepared_context) {
    prepared_context_ = call.context;
    return;
  }
  if (!session_.platform_known.exchange(true)) {
    session_.note_platform(probe::device_name(call.device), describe(runtime));
    if (const probe::Driver* driver = probe::driver()) driver->register_log(on_driver_log, nullptr, nullptr);
  }
  if (!is_any<Launch, GraphLaunch, Order>(call.operation)) return;
  if (session_.ask([](const rules::Auditor& auditor) { return state::kernels_pending(auditor.state()); })) return;
  probe::Scratch::current(true);
  session_.prepared_context = prepared_context_ = call.context;
}

void Recorder::begin(const CallInfo& call_info, Decoding decode) {
  const ApiInfo& api = info(call_info.api);
  request_.call = {.api = call_info.api, .entered = session_.now(), .thread = thread_};
  request_.kernel = {};
  request_.source_graph = {};
  request_.sources_read_early = request_.succeeded = false;
  request_.per_thread = call_info.per_thread;
  request_.old_batch_abi = call_info.old_batch_abi;
  request_.set_stream(nullptr);
  probe::find_context(request_.call);
  if (session_.options.no_verify) request_.call.context = reported_context_;
  if (!api.has(trait::decode_on_exit)) decode(request_);

  auto* launch = std::get_if<Launch>(&request_.call.operation);
  if (launch != nullptr && configured_) {
    launch->chevrons = true;
    launch->caller = configured_->caller;
    request_.call.site = std::exchange(configured_, std::nullopt)->site;
  } else {
    request_.call.site = site_of(call_info);
  }
  session_.writer.set_open_call(thread_, request_.call.site);
  begun_ = true;
}

void Recorder::gather_before(const CallInfo& call_info) {
  Operation& operation = request_.call.operation;
  prepare_context(call_info.runtime);
  if (is_any<Copy, CopyBatch, GraphLaunch>(operation)) {
    copies_.emplace(session_, request_).before_call(call_info.runtime);
  } else if (is_any<Launch>(operation)) {
    launch_.emplace(session_, request_, kernels_);
    request_.kernel.symbol = call_info.kernel_symbol;
    if (request_.kernel.function != nullptr) launch_->driver_launches(request_.kernel);
  } else if (auto* fill = std::get_if<Fill>(&operation)) {
    probe::examine(fill->to);
  } else if (is_any<Release, Reset>(operation)) {
    // The pool, or a digest that is in, may still need the memory that is about to go.
    if (!request_.call.is_async()) finish_hashing();
    session_.collect(true);
  }
}

std::optional<int> Recorder::inject() {
  Call& call = request_.call;
  injection_ =
      reads_last_error(call.api) ? nullptr : choose_injection(session_, call, copies_ && copies_->is_captured());
  if (injection_ == nullptr) return std::nullopt;
  call.injected = true;
  if (injection_->harm == InjectedFault::fail) return injected_error_ = raw(status_for(*injection_, call));
  if (injection_->harm == InjectedFault::flip) return std::nullopt;
  inject_into_copy(injection_->harm, call);
  return 0;
}

std::optional<int> Recorder::enter(const CallInfo& call_info, Decoding decode) noexcept {
  in_call_ = true;
  if (info(call_info.api).has(trait::unmaps)) guarded(finish_hashing);
  const bool injecting = !session_.options.inject.empty() && call_info.runtime != nullptr;
  if (info(call_info.api).has(trait::status_only) && !injecting) return std::nullopt;
  std::optional<int> forced;
  guarded([&] {
    if (configures_launch(call_info.api)) {
      decode(request_);
      configured_ = {site_of(call_info), *call_info.caller};
      return;
    }
    begin(call_info, decode);
    gather_before(call_info);
    if (injecting) forced = inject();
  });
  return forced;
}

void Recorder::enter_nested(const CallInfo& call_info, Decoding decode) noexcept {
  if (!begun_ || info(call_info.api).has(trait::decode_on_exit | trait::status_only)) return;
  guarded([&] {
    decode::Request inner{.per_thread = call_info.per_thread, .old_batch_abi = call_info.old_batch_abi};
    decode(inner);
    inner.kernel.symbol = call_info.kernel_symbol;
    const Operation& operation = inner.call.operation;
    auto* reset = std::get_if<Reset>(&request_.call.operation);
    if (launch_ && is_any<Launch>(operation)) launch_->driver_launches(inner.kernel);
    if (copies_ && is_any<Copy>(operation)) copies_->driver_copies(std::get<Copy>(operation));
    if (reset != nullptr && is_any<Reset>(operation) && reset->device < 0)
      reset->device = std::get<Reset>(operation).device;
    if (is_any<Unload>(operation)) probe::modules_changed();
  });
}

void Recorder::poison(const Allocate& allocation) const {
  const Call& call = request_.call;
  if (allocation.kind != AllocationKind::device && allocation.kind != AllocationKind::pooled) return;
  const state::Outlook outlook = session_.ask(
      [&](rules::Auditor& auditor) { return state::outlook_for(auditor.state(), auditor.stream_of(call)); });
  // A plain allocation may be used on any stream at once, so the pattern must be in place before it returns.
  if (!outlook.capturing && !outlook.may_wait_for_host)
    probe::poison(allocation.range, as_pointer<CUstream>(call.stream), !call.is_async());
}

void Recorder::gather_after(const CallInfo& call_info) {
  Call& call = request_.call;
  Operation& operation = call.operation;
  if (is_any<Allocate, Release, Reset, Unload>(operation)) probe::memory_changed();
  if (is_any<Reset, Unload>(operation)) probe::modules_changed();
  if (call.status == Status::insufficient_driver) call.reason = probe::why_no_driver();
  if (launch_) {
    launch_->after_call();
    if (auto& launch = std::get<Launch>(operation); !call.succeeded() && launch.kernel.empty())
      launch.stub = site_of(call_info);
  }
  if (!call.succeeded()) {
    if (auto* release = std::get_if<Release>(&operation))
      release->pointer = probe::describe_pointer(release->range.begin);
    return;
  }
  call.reason.clear();
  if (auto* allocation = std::get_if<Allocate>(&operation)) {
    const bool borrowed = allocation->kind == AllocationKind::imported || allocation->kind == AllocationKind::symbol;
    if (borrowed && allocation->range.size == 0)
      allocation->range = probe::locate(allocation->range.begin).pointer.block;
    probe::cuda_pages.add(allocation->range);
    if (session_.options.deep) poison(*allocation);
    prepare_context(call_info.runtime);
  } else if (auto* build = std::get_if<GraphBuild>(&operation); build != nullptr && request_.source_graph != Handle{}) {
    probe::read_graph(*build, request_.source_graph, call.device);
  } else if (const auto* reset = std::get_if<Reset>(&operation); reset != nullptr && reset->context != Handle{}) {
    session_.abandon(reset->context);
    probe::Scratch::forget(reset->context);
    session_.prepared_context = prepared_context_ = Handle{};
  }
}

void Recorder::finish(const CallInfo& call_info, Decoding decode, int status) {
  if (!begun_) begin(call_info, decode);
  Call& call = request_.call;
  const bool old_codes = call_info.runtime != nullptr && call_info.runtime->old_status_codes && !call.injected;
  call.status = old_codes ? status_from_old_runtime(status) : Status{status};
  request_.succeeded = call.succeeded();
  if (info(call.api).has(trait::decode_on_exit)) decode(request_);
  probe::find_context(request_.call);
  if (session_.options.no_verify && call.context == Handle{}) call.context = reported_context_;
  if (injection_ != nullptr && injection_->harm == InjectedFault::flip && call.succeeded())
    inject_into_copy(InjectedFault::flip, call);

  gather_after(call_info);
  Verifications* verifications = copies_ ? &copies_->after_call() : nullptr;
  const bool only_queues = is_any<Launch, Fill>(call.operation) || (copies_ && call.is_async());
  session_.writer.set_open_call(thread_, SiteId::none);
  session_.feed(call);
  if (auto* launch = std::get_if<Launch>(&call.operation)) request_.spare_arguments = std::move(launch->arguments);
  if (verifications != nullptr) session_.add_pending(*verifications);
  session_.collect(!only_queues);
}

// The runtime has no way to set its last error, so an injected one is kept here.
int Recorder::with_injected_error(Api api, int status) {
  if (!reads_last_error(api) || injected_error_ == 0) return status;
  return api == Api::api_cudaGetLastError ? std::exchange(injected_error_, 0) : injected_error_;
}

int Recorder::leave(const CallInfo& call_info, Decoding decode, int status) noexcept {
  status = with_injected_error(call_info.api, status);
  // A quiet call that succeeds changes nothing, but the first call of any kind shows that the process uses CUDA.
  const bool matters = begun_ || status != 0 || session_.now() == 0 || !session_.options.log.empty();
  if (matters && !configures_launch(call_info.api)) {
    guarded([&] { finish(call_info, decode, status); });
    copies_.reset();
    launch_.reset();
  }
  injection_ = nullptr;
  in_call_ = begun_ = false;
  return status;
}

}  // namespace cuaudit::record
