#include "core/rules/engine/auditor.h"

#include "core/model/libraries.h"
#include "core/rules/all.h"
#include "core/rules/provenance/provenance.h"

namespace cuaudit::rules {

std::vector<MadeCheck> checks_of_all_rules() {
  std::vector<MadeCheck> checks;
  for (const RuleDefinition* definition : all_rules()) {
    if (definition->make != nullptr) checks.push_back(definition->make());
  }
  return checks;
}

Auditor::Auditor(RecordSink& sink, std::vector<MadeCheck> checks)
    : histories_(sink), tracker_(sink, histories_, *this), findings_(sink) {
  for (MadeCheck& made : checks) {
    if (made.sees_launches) launch_checks_.push_back(made.check.get());
    if (made.sees_calls) call_checks_.push_back(made.check.get());
    checks_.push_back(std::move(made.check));
  }
}

void Auditor::feed(const Event& event) {
  std::visit([this](const auto& each) { feed(each); }, event);
}

void Auditor::feed(const Call& call) {
  if (call.log_only) return;
  RuleContext& context = begin(call);
  tracker_.apply(call);
  if (const auto* read = std::get_if<ReadLastError>(&call.operation)) {
    for (const FindingId failure : last_errors_.read(call.thread, call.status, read->clears))
      findings_.add_reader(failure, call.site);
  } else if (const auto* library = std::get_if<LibraryCall>(&call.operation)) {
    judge_library_call(*library);
  } else if (call.succeeded()) {
    blame_.note_success(call);
  } else {
    explain_failure();
    if (const auto cause = context.diagnosed() ? std::nullopt : blame_.general_cause(call))
      findings_.set_last_failure(cause->finding);
    if (context.diagnosed() && !info(call.api).has(trait::driver))
      last_errors_.set(call.thread, call.status, context.diagnosis());
  }
  if (context.diagnosed() && !call.succeeded()) failed_thread_ = call.thread;
  // A thread that goes on to launch kernels has got over its failure.
  if (failed_thread_ == call.thread && call.succeeded() && is_launch(call.operation)) {
    failed_thread_.reset();
    findings_.set_last_failure(FindingId::none);
  }
  for (Check* check : call_checks_) check->after_call(context);
  if (!tracker_.holds_any()) return;
  for (const Completion& completion : tracker_.take_released()) feed(completion);
}

void Auditor::feed(const Overrun& overrun) {
  begin(overrun.call);
  if (const auto* copy = std::get_if<Copy>(&overrun.call.operation))
    notify(&Check::on_overrun, state::bind_transfer(state().buffers, *copy), overrun.allocated);
}

void Auditor::feed(const Completion& completion) {
  begin(no_call_);
  if (const auto closed = tracker_.apply(completion))
    notify(&Check::on_completion, closed->copy, completion, closed->verdict);
}

void Auditor::feed(const DriverAttempt& attempt) {
  begin(no_call_);
  notify(&Check::on_driver_attempt, attempt);
}

void Auditor::feed(const ScanResults& scan_results) {
  begin(no_call_);
  tracker_.apply(scan_results);
}

void Auditor::feed(const KernelTrace& trace) {
  begin(no_call_);
  tracker_.apply(trace);
}

void Auditor::feed(const Progress& progress) {
  begin(no_call_);
  tracker_.apply(progress);
}

void Auditor::feed(const Crash& crash) {
  begin(no_call_);
  notify(&Check::on_crash, crash);
}

void Auditor::feed(const EarlyRead& read) {
  begin(no_call_);
  notify(&Check::on_early_read, read);
}

void Auditor::explain_failure() {
  if (context().undiagnosed_failure()) notify(&Check::on_unexplained);
}

void Auditor::judge_library_call(const LibraryCall& library) {
  const Call& call = context().call;
  if (call.succeeded()) {
    for (const FindingId failure : blas_errors_.read(0, Status{library.code}, true))
      findings_.add_reader(failure, call.site);
    return;
  }
  explain_failure();
  if (is_legacy_blas(library.function)) blas_errors_.set(0, Status{library.code}, context().diagnosis());
  for (const Address address : library.addresses) {
    const Buffer* buffer = state().buffers.live_at(address);
    if (buffer == nullptr || !buffer->written.empty()) continue;
    blame_.note_missed_write(buffer->id,
                             {context().diagnosis(), MissedWrite::By::refused_kernel, buffer->range(), state().now});
  }
}

void Auditor::on_fault(const Fault& fault) {
  if (const state::Suspect* culprit = fault.culprit(); culprit != nullptr && is_address_fault(fault.status))
    notify(&Check::explain_fault, *culprit);
  notify(&Check::on_fault, fault);
}

void Auditor::on_failure() {
  if (context().undiagnosed_failure() && !is_any<ReadLastError>(context().call.operation)) notify(&Check::on_failure);
}

void Auditor::on_transfer(const Transfer& transfer, const Stream& stream) {
  context().stream = &stream;
  notify(&Check::on_transfer, transfer);
  explain_failure();
  if (const Call& call = context().call;
      transfer.is(Direction::download) && (call.succeeded() || context().diagnosed()))
    failed_downloads_.note(transfer, call.site, call.succeeded() ? FindingId::none : context().diagnosis());
  const Buffer* buffer = transfer.to.buffer;
  if (!context().call.succeeded() && context().diagnosed() && buffer != nullptr) {
    blame_.note_missed_write(buffer->id,
                             {context().diagnosis(), MissedWrite::By::failed_transfer, transfer.to.span, state().now});
  }
}

void Auditor::on_launch(const Kernel& kernel, const Stream& stream) {
  context().stream = &stream;
  for (Check* check : launch_checks_) check->on_launch(context(), kernel);
  if (kernel.accepted || !context().diagnosed()) return;
  const auto missed = [&](Range range) {
    return MissedWrite{context().diagnosis(), MissedWrite::By::refused_kernel, range, state().now};
  };
  if (!kernel.launch.arguments_known) blame_.note_missed_write(BufferId::none, missed({}));
  for (const BoundArgument& pointer : kernel.pointers) {
    if (pointer.buffer != nullptr && pointer.may_write())
      blame_.note_missed_write(pointer.buffer->id, missed(pointer.buffer->range()));
  }
}

void Auditor::on_graph_launch(const Graph& graph, const Stream& stream) {
  context().stream = &stream;
  notify(&Check::on_graph_launch, graph);
}

void Auditor::on_launch_result(LaunchResult& launch_result) {
  update_lineage(launch_result);
  notify(&Check::on_launch_result, launch_result);
}

void Auditor::on_retired(const Buffer& buffer) {
  notify(&Check::on_retired, buffer);
  blame_.note_freed(buffer.id);
}

}  // namespace cuaudit::rules
