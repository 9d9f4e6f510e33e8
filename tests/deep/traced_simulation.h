// An imagined program whose kernels are traced by the real patches, on the host.
#pragma once

#include "core/probe/trace/trace_results.h"
#include "tests/deep/simulation.h"
#include "tests/support/host_patches.h"

namespace cuaudit::test {

class TracedSimulation : public Simulation {
 protected:
  TracedSimulation() : Simulation(true, true) {}

  // A kernel's accesses. Each line of the test is an instruction.
  template <class T>
  T load(const T* address, unsigned line = __builtin_LINE()) {
    access(line, trace::Step::read, address, nullptr);
    return *address;
  }
  template <class T>
  void store(T* address, std::type_identity_t<T> value, unsigned line = __builtin_LINE()) {
    if constexpr (std::is_same_v<T, float>) value = on_gpu(value);
    access(line, trace::Step::write, address, &value);
    *address = value;
  }
  template <class T>
  T atomic_add(T* address, std::type_identity_t<T> value, unsigned line = __builtin_LINE()) {
    access(line, trace::Step::atomic, address, nullptr);
    return std::exchange(*address, *address + value);
  }

  static SiteId line_of(unsigned line, trace::Step step) { return SiteId{100000 + 4 * line + raw(step)}; }

  // Calls `body` with the index of each thread. The launch is traced if cuaudit would choose it.
  template <class Body, class... T>
  SiteId kernel(unsigned threads, const Body& body, T*... pointers) {
    return run_kernel(intern(typeid(Body).name()), threads, body, {pointer_to(pointers)...});
  }

  // As a lambda's or a framework's kernel: a struct has the pointers, with no types.
  template <class Body, class... T>
  SiteId operation(std::string_view name, unsigned threads, const Body& body, T*... pointers) {
    return run_kernel(name, threads, body,
                      {Argument{.passing = Passing::member, .value = raw(address_of(pointers))}...});
  }

  // The site of every launch from now on, as in a loop.
  std::optional<SiteId> launch_site;

 private:
  struct PlainCode final : trace::Code {
    [[nodiscard]] bool is_near_fence(std::uint32_t /*instruction*/) const override { return false; }
    [[nodiscard]] bool is_strong(std::uint32_t /*instruction*/) const override { return false; }
    [[nodiscard]] bool always_follows(std::uint32_t first, std::uint32_t second) const override {
      return first / 4 == second / 4;
    }
  };

  template <class T>
  void access(unsigned line, trace::Step step, const T* address, const void* stored) {
    if (patches_) patches_->access(raw(line_of(line, step)), step, const_cast<T*>(address), sizeof(T), stored);
  }

  SiteId run_kernel(std::string_view name, unsigned threads, const std::function<void(int)>& body,
                    std::vector<Argument> arguments) {
    const unsigned block = threads % 64 == 0 ? 64 : threads;
    Launch launch{.kernel = name,
                  .grid = {threads / block},
                  .block = {block},
                  .arguments_known = true,
                  .arguments = std::move(arguments)};
    now.site = launch_site.value_or(SiteId{static_cast<std::uint32_t>(50000 + tick())});
    use_site(now.site);
    const std::vector<state::TracedRegion> regions = state::regions_for(state(), launch);
    std::function<KernelTrace()> results;
    patches_.reset();
    if (state::trace_need(state(), now, launch) != state::TraceNeed::none) {
      launch.tracing = Tracing::traced;
      patches_.emplace(launch, regions);
      results = [&] {
        const auto site_of = [](std::uint32_t instruction) { return SiteId{instruction}; };
        return probe::results_of(patches_->trace(), launch, regions, PlainCode(), probe::SiteOfInstruction(site_of));
      };
    }
    const auto run_threads = [&] {
      for (unsigned i = 0; i < threads; i++) {
        if (patches_) patches_->enter(i / block, i % block);
        body(static_cast<int>(i));
      }
    };
    return run(Api::api_cudaLaunchKernel, launch, run_threads, results);
  }

  std::optional<HostPatches> patches_;
};

}  // namespace cuaudit::test
