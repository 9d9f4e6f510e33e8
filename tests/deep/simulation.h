// An imagined program whose device memory is host memory and whose kernels are loops.
#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <functional>
#include "core/state/footprint_scans.h"
#include "core/state/scan_plan.h"
#include "tests/rules/program.h"
#include "tests/support/host_kernels.h"

namespace cuaudit::test {

// A GPU's arithmetic on floats gives this one NaN, whatever its operands.
inline float on_gpu(float value) { return std::isnan(value) ? std::bit_cast<float>(0x7FFFFFFF) : value; }

template <class T>
Argument pointer_to(T* data) {
  using Plain = std::remove_const_t<T>;
  const char* type = std::is_same_v<Plain, float> ? "float*" : std::is_same_v<Plain, double> ? "double*" : "int*";
  return {0,         std::is_const_v<T> ? Passing::const_pointer : Passing::pointer,
          sizeof(T), raw(address_of(data)),
          type,      Memory::device};
}

template <class T>
const T* as_input(T* data) {
  return data;
}

class Simulation : public testing::Test, public Program {
 protected:
  explicit Simulation(bool deep = true, bool traces = false) : deep_(deep) {
    events.emplace();
    feed(Conditions{.sees_driver = true, .deep = deep, .comparable = deep, .traces = traces});
  }

  template <class T>
  T* make(std::size_t count) {
    const Range range{address_of(arena_.get()) + used_, count * sizeof(T)};
    const Bytes rounding = (512 - range.size % 512) % 512;
    const Bytes padding = deep_ ? 2048 + rounding : 0;
    used_ += range.size + (deep_ ? padding : rounding);
    if (deep_) poison_new(range, padding);
    call(Api::api_cudaMalloc, Allocate{.range = range, .padding = padding, .has_redzone = deep_, .poisoned = deep_});
    return as_pointer<T*>(range.begin);
  }

  template <class T>
  T* make(std::size_t count, T value) {
    T* data = make<T>(count);
    upload(data, count, value);
    return data;
  }

  template <class T>
  void upload(T* data, std::size_t count, T value) {
    run_copy({on_device(data), on_host(), {count * sizeof(T)}}, data, [&] { std::fill_n(data, count, value); });
  }

  template <class T>
  SiteId download(const T* data, std::size_t count) {
    return run_copy({on_host(), on_device(data), {count * sizeof(T)}}, data, [] {});
  }

  template <class T>
  void copy(T* to, const T* from, std::size_t count) {
    run_copy({on_device(to), on_device(from), {count * sizeof(T)}}, to, [&] { std::copy_n(from, count, to); });
  }

  // Calls `body` with the index of each thread.
  template <class Body, class... T>
  SiteId kernel(unsigned threads, const Body& body, T*... pointers) {
    const Launch launch{.kernel = intern(typeid(Body).name()),
                        .block = {threads},
                        .arguments_known = true,
                        .arguments = {pointer_to(pointers)...}};
    return run_threads(launch, body);
  }

  template <class Body, class... T>
  SiteId named_kernel(std::string_view name, int scalar, unsigned threads, const Body& body, T*... pointers) {
    Launch launch{.kernel = name, .block = {threads}, .arguments_known = true, .arguments = {pointer_to(pointers)...}};
    launch.arguments.push_back({0, Passing::scalar, sizeof scalar, static_cast<std::uint32_t>(scalar), "int"});
    for (std::size_t i = 0; i < launch.arguments.size(); i++) launch.arguments[i].index = static_cast<std::uint16_t>(i);
    return run_threads(launch, body);
  }

  // With no signature: a struct has the pointers.
  template <class Body, class... T>
  SiteId operation(std::string_view name, unsigned threads, const Body& body, T*... pointers) {
    const Launch launch{.kernel = name,
                        .block = {threads},
                        .arguments_known = true,
                        .arguments = {Argument{.passing = Passing::member, .value = raw(address_of(pointers))}...}};
    return run_threads(launch, body);
  }

  // `work` plays the GPU's part. What `trace` gives is fed behind the call.
  template <class Work>
  SiteId run(Api api, const Operation& operation, const Work& work, const std::function<KernelTrace()>& trace = {}) {
    now.operation = operation;
    if (deep_ || is_launch(operation)) now.scans = state::plan_scans(state(), now).scans;
    ScanResults scan_results;
    const auto read = [&](bool after) {
      for (std::size_t i = 0; i < now.scans.size(); i++) {
        if (!(after ? now.scans[i].read_after : now.scans[i].read_before)) continue;
        scan_results.scan_results.push_back(read_on_host(now.scans[i]));
        scan_results.scan_results.back().scan = static_cast<std::uint16_t>(i);
        scan_results.scan_results.back().after = after;
      }
    };
    read(false);
    work();
    const SiteId site = call(api, operation);
    if (trace) {
      KernelTrace traced = trace();
      traced.of_call = tick();
      traced.scans = state::scans_from_trace(state(), now, traced);
      feed(traced);
      now.scans.insert(now.scans.end(), traced.scans.begin(), traced.scans.end());
    }
    read(true);
    now.scans.clear();
    scan_results.of_call = tick();
    if (held) {
      held->push_back(scan_results);
    } else {
      feed(scan_results);
    }
    return site;
  }

  template <class Facts>
  [[nodiscard]] Facts facts_of(Rule rule) const {
    return std::get<Facts>(finding(rule).facts);
  }

  // While it is set, scan results are kept here and not fed.
  std::optional<std::vector<ScanResults>> held;

 private:
  static Endpoint on_device(const void* data) {
    return {.declared = DeclaredKind::device, .address = address_of(data), .pointer = {Memory::device}};
  }
  static Endpoint on_host() {
    return {.declared = DeclaredKind::host, .address = Address{4096}, .pointer = {Memory::pageable}};
  }

  template <class Body>
  SiteId run_threads(const Launch& launch, const Body& body) {
    return run(Api::api_cudaLaunchKernel, launch, [&] {
      for (unsigned i = 0; i < launch.block.x; i++) body(static_cast<int>(i));
    });
  }

  // `moved` holds the copy's bytes afterwards.
  template <class Work>
  SiteId run_copy(Copy copy, const void* moved, const Work& work) {
    copy.copy_id = CopyId{tick() + 1};
    const SiteId site = run(Api::api_cudaMemcpy, copy, work);
    const Digest digest{std::hash<std::string_view>()({static_cast<const char*>(moved), copy.shape.width})};
    feed(Completion{.copy_id = copy.copy_id, .source = digest, .after = digest});
    return site;
  }

  static void* new_arena() {
    constexpr std::size_t size = 2 << 20;
    return std::memset(std::aligned_alloc(size, size), 0, size);
  }

  bool deep_;
  std::unique_ptr<void, decltype(&std::free)> arena_{new_arena(), std::free};
  Bytes used_ = 4096;
};

}  // namespace cuaudit::test
