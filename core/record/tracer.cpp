#include "core/record/tracer.h"

#include <utility>

#include "core/platform/elf_file.h"
#include "core/probe/probes.h"
#include "core/probe/trace/trace_results.h"
#include "core/record/session.h"
#include "core/state/footprint_scans.h"

namespace cuaudit::record {
namespace {

using namespace std::chrono_literals;

// How long the host waits with no sign of progress: for work that may be waiting for it, and for work that cannot be.
constexpr std::chrono::milliseconds brief_patience = 200ms;
constexpr std::chrono::milliseconds long_patience = 30s;

// From sm_80 on the driver reserves some of each block's shared memory, which from sm_90 on lies at its start.
probe::TraceMemory::SharedMemory shared_memory_of(const Launch& launch, void* function, int device) {
  constexpr std::uint32_t alignment = 16;
  const auto reserved =
      static_cast<std::uint32_t>(probe::device_attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, device));
  const std::uint32_t fixed = probe::kernel_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, device);
  const auto dynamic = static_cast<std::uint32_t>(launch.shared);
  const std::uint32_t size = dynamic == 0 ? fixed : (fixed + alignment - 1) / alignment * alignment + dynamic;
  if (probe::architecture_of(device) >= 90) return {reserved, size};
  return {0, size + reserved};
}

// The program may have unloaded the module while the trace was open.
void unpatch(const probe::TracedCode& code) {
  if (probe::probes().modules.find(code.module()).get() == &code.cubin())
    probe::probes().patcher.load()->unpatch(code.module());
}

}  // namespace

void Tracer::note_launch(const Launch* launch) {
  const bool ends_by_itself = launch != nullptr && (never_wait_.contains(launch->symbol.data()) ||
                                                    (launch->in_library && !waits_for_ranks(*launch)));
  if (!ends_by_itself) work_may_wait_ = true;
}

bool Tracer::work_may_wait() const { return probe::probes().patcher == nullptr || work_may_wait_; }

std::optional<Tracing> Tracer::why_refused(const Launch& launch) const {
  const auto found = refused_.find(launch.symbol.data());
  return found != refused_.end() ? std::optional(found->second) : std::nullopt;
}

bool Tracer::can_afford(state::TraceNeed need) const {
  constexpr auto for_early_launches = 250ms;
  constexpr int time_per_cost = 10;
  if (need == state::TraceNeed::first || need == state::TraceNeed::none) return need == state::TraceNeed::first;
  const Clock::duration spent = spent_;
  return spent < for_early_launches ||
         (need == state::TraceNeed::repeat && spent * time_per_cost < Clock::now() - started_);
}

Tracing Tracer::prepare(const Call& call, const Launch& launch, void* function) {
  const auto [capturing, gated, has_graphs] = session_.query([](const state::State& state) {
    return std::tuple(state.streams.any_capture(), state::may_be_gated(state), !state.graphs.empty());
  });
  if (capturing) return Tracing::captured;
  if (open_) return Tracing::busy;
  const auto launches_ended = [&] {
    std::uint64_t sum = 0;
    for (const Breadcrumb& each : session_.breadcrumbs.read()) sum += each.finished;
    return sum;
  };
  const std::chrono::milliseconds patience = found_busy_               ? 0ms
                                             : gated || work_may_wait_ ? brief_patience
                                                                       : long_patience;
  session_.stalls.begin_wait();
  found_busy_ =
      wait_until_idle(session_, call, patience, FunctionRef<std::uint64_t()>(launches_ended)) != Idleness::idle;
  session_.stalls.end_wait(found_busy_);
  if (found_busy_) return Tracing::busy;
  work_may_wait_ = false;

  began_ = Clock::now();
  Open open{.call = call, .scratch = probe::Scratch::current(true)};
  if (open.scratch == nullptr) return Tracing::no_room;
  probe::Patcher& patcher = *probe::probes().patcher;
  const Handle module = probe::load_module_of(function);
  auto cubin = probe::probes().modules.find(module);
  if (cubin == nullptr) return refuse(launch, Tracing::no_code);
  open.code = std::make_unique<probe::TracedCode>(patcher, module, launch.symbol, std::move(cubin),
                                                  probe::architecture_of(call.device));
  if (!open.code->is_known()) return refuse(launch, Tracing::no_code);
  if (!open.code->may_wait()) never_wait_.insert(launch.symbol.data());
  // The trace may stay open, and a graph that was made for the module's unpatched code must not run then.
  if (open.code->may_wait() && has_graphs) return Tracing::beside_graph;

  open.regions = session_.query([&](const state::State& state) { return state::regions_for(state, launch); });
  open.control = open.scratch->trace.prepare(*probe::driver(), open.scratch->own_stream(), launch, open.regions,
                                             shared_memory_of(launch, function, call.device));
  if (open.control == Address{}) return Tracing::no_room;
  if (!patcher.patch(call.context, module)) return refuse(launch, Tracing::refused);
  open.code->find_functions();
  open_ = std::move(open);
  return Tracing::traced;
}

Tracing Tracer::attach(const probe::StartingLaunch& starting) {
  if (!open_ || starting.module != open_->code->module() ||
      !probe::probes().patcher.load()->attach(starting, open_->control))
    return Tracing::refused;
  open_->is_attached = true;
  return Tracing::traced;
}

std::optional<KernelTrace> Tracer::close(Open& open, bool faulted) {
  probe::TracedCode& code = *open.code;
  probe::LoadedCubin& cubin = code.cubin();
  const probe::InContext in_context(*probe::driver(), open.call.context);
  if (!faulted) unpatch(code);
  if (!open.is_attached) return std::nullopt;
  const auto site_of = [&](std::uint32_t instruction) {
    if (!cubin.file) {
      const auto sections = platform::sections_in(cubin.bytes);
      const bool has_lines = std::ranges::count(sections, ".debug_line", &platform::Section::name) != 0;
      cubin.file = has_lines ? session_.sites.add_cubin(cubin.bytes) : "";
    }
    KernelCode place = code.locate(instruction);
    place.cubin = *cubin.file;
    return place.symbol.empty() ? SiteId::none : session_.sites.number(std::move(place));
  };
  KernelTrace trace =
      probe::results_of(open.scratch->trace.collect(*probe::driver(), open.scratch->own_stream(), faulted),
                        std::get<Launch>(open.call.operation), open.regions, code, probe::SiteOfInstruction(site_of));
  trace.of_call = open.tick;
  return trace;
}

std::vector<ScanRequest> Tracer::finish(const Call& call, Tick tick) {
  if (!open_) return {};
  Open& open = *open_;
  if (tick == 0) {
    unpatch(*open.code);
    open_.reset();
    return {};
  }
  open.tick = tick;
  const auto progress = [&] { return open.scratch->trace.progress(*probe::driver(), open.scratch->own_stream()); };
  session_.stalls.start();
  session_.stalls.begin_wait();
  const Idleness idleness = wait_until_idle(session_, call, open.code->may_wait() ? brief_patience : long_patience,
                                            FunctionRef<std::uint64_t()>(progress));
  session_.stalls.end_wait(idleness == Idleness::busy);
  is_open_ = found_busy_ = idleness == Idleness::busy;
  if (found_busy_) return {};

  std::optional<KernelTrace> trace = close(open, idleness == Idleness::faulted);
  open_.reset();
  work_may_wait_ = false;
  if (!trace) {
    refuse(std::get<Launch>(call.operation), Tracing::refused);
    return {};
  }
  const auto plan = [&] {
    return session_.query([&](const state::State& state) { return state::scans_from_trace(state, call, *trace); });
  };
  trace->scans = session_.free_blocker.take(FunctionRef<std::vector<ScanRequest>()>(plan));
  session_.feed(*trace);
  spent_ = spent_.load() + (Clock::now() - began_);
  return std::move(trace->scans);
}

void Tracer::close_if_idle(std::uint32_t thread) {
  if (!open_ || session_.query([](const state::State& state) { return state.streams.any_capture(); })) return;
  open_->call.thread = thread;
  const auto no_progress = [] { return std::uint64_t{0}; };
  const Idleness idleness = wait_until_idle(session_, open_->call, 0ms, FunctionRef<std::uint64_t()>(no_progress));
  if (idleness == Idleness::busy) return;
  // Later launches have run too, so a fault need not be this one's.
  if (const auto trace = idleness == Idleness::idle ? close(*open_, false) : std::nullopt) session_.feed(*trace);
  open_.reset();
  is_open_ = found_busy_ = false;
}

void Tracer::forget(const Reset& reset) {
  if (!open_ || !reset.ends(open_->call.context, open_->call.device)) return;
  open_.reset();
  is_open_ = found_busy_ = false;
}

}  // namespace cuaudit::record
