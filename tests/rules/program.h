// Builds the events of an imagined program and has the rules judge them.
#pragma once

#include <string>
#include <utility>

#include "core/rules/engine/replay.h"

namespace cuaudit::test {

// Each call has a site of its own, and is made with the device, context, thread and stream that `now` holds.
class Program {
 public:
  static constexpr Bytes buffer_size = 1 << 20;

  Program() {
    feed(Conditions{.sees_driver = true});
    use_device(0);
  }

  SiteId call(Api api, Operation operation, Status status = Status::success) {
    Call call = now;
    call.api = api;
    call.entered = record_.totals.calls - std::exchange(overlapped_, 0);
    call.site = next_site_ != SiteId::none ? std::exchange(next_site_, SiteId::none) : SiteId{++sites_};
    call.status = status;
    call.operation = std::move(operation);
    feed(call);
    return call.site;
  }

  // The next call was entered before the last `count` calls returned.
  void overlap(Tick count) { overlapped_ = count; }

  // The next call has the site of the last.
  void repeat_site() { sites_--; }
  void use_site(SiteId next) { next_site_ = next; }

  Program& use_device(int device) {
    now.device = device;
    now.context = Handle{0x100U + static_cast<unsigned>(device)};
    return *this;
  }
  Program& on(Handle stream) {
    now.stream = stream;
    return *this;
  }
  Program& in_thread(std::uint32_t thread) {
    now.thread = thread;
    return *this;
  }

  Endpoint allocate(Memory memory = Memory::device) {
    next_address_ = next_address_ + 2 * buffer_size;
    const Endpoint end{.declared = memory == Memory::pinned ? DeclaredKind::host : DeclaredKind::device,
                       .address = next_address_,
                       .pointer = {memory, {next_address_, buffer_size}, now.device}};
    allocate_again(end);
    return end;
  }
  void allocate_again(const Endpoint& end) {
    const AllocationKind unpinned =
        end.pointer.memory == Memory::managed ? AllocationKind::managed : AllocationKind::device;
    call(Api::api_cudaMalloc,
         Allocate{end.pointer.memory == Memory::pinned ? AllocationKind::pinned : unpinned, end.pointer.block});
  }
  void free(const Endpoint& end) { call(Api::api_cudaFree, Release{AllocationKind::device, {end.address}}); }

  // A kernel that may write its one argument.
  static Launch kernel_on(const Endpoint& end) {
    const Argument pointer{0, Passing::pointer, 4, raw(end.address), "float*", end.pointer.memory, end.pointer.device};
    return {.kernel = "k(float*)", .arguments_known = true, .arguments = {pointer}};
  }
  SiteId launch(const Endpoint& end) { return call(Api::api_cudaLaunchKernel, kernel_on(end)); }
  void copy_async(const Endpoint& to, const Endpoint& from) {
    call(Api::api_cudaMemcpyAsync, Copy{.to = to, .from = from, .shape = {buffer_size}});
  }

  Handle create_stream(Ordering kind = Ordering::create_non_blocking_stream) {
    on(Handle{0x1000U + sites_}).call(Api::api_cudaStreamCreateWithFlags, Order{kind});
    return now.stream;
  }
  void record(Handle event) { call(Api::api_cudaEventRecord, Order{Ordering::record_event, event}); }
  void queue_wait(Handle event) { call(Api::api_cudaStreamWaitEvent, Order{Ordering::stream_waits_for_event, event}); }
  void query(Handle event, Status status) {
    call(Api::api_cudaEventQuery, Order{Ordering::wait_for_event, event}, status);
  }
  void queue_callback() { call(Api::api_cudaLaunchHostFunc, Order{Ordering::host_function}); }
  void wait_for_stream() { call(Api::api_cudaStreamSynchronize, Order{Ordering::wait_for_stream}); }
  void wait_for_device(Status status = Status::success) {
    call(Api::api_cudaDeviceSynchronize, Order{Ordering::wait_for_context}, status);
  }

  // The tick of the latest call.
  [[nodiscard]] Tick tick() const { return record_.totals.calls; }

  void feed(const Event& event) {
    replay_.feed(event);
    if (events) events->push_back(event);
  }

  // The first finding of that rule that stands; one with a count of 0 if there is none.
  [[nodiscard]] Finding finding(Rule rule) const {
    for (const Finding& each : record_.findings) {
      if (each.rule == rule && each.count > 0) return each;
    }
    return {};
  }

  // The warnings and errors that stand and have no cause, such as "warning[stream-race] error[kernel-fault]".
  [[nodiscard]] std::string alarms() const {
    std::string text;
    for (const Finding& each : record_.findings) {
      if (each.count == 0 || each.level == Level::note || !each.causes.empty()) continue;
      text.append(text.empty() ? "" : " ").append(name_of(each.level)).append("[").append(info(each.rule).id) += ']';
    }
    return text;
  }

  [[nodiscard]] const ProcessRecord& record() const { return record_; }
  [[nodiscard]] const state::State& state() const { return replay_.state(); }

  Call now;
  std::optional<std::vector<Event>> events;  // that were fed since this was set

 private:
  ProcessRecord record_;
  rules::Replay replay_{record_};
  std::uint32_t sites_ = 0;
  SiteId next_site_ = SiteId::none;
  Tick overlapped_ = 0;
  Address next_address_{0x7F0000000000};
};

}  // namespace cuaudit::test
