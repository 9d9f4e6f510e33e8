#include "core/record/injector.h"

#include "core/probe/inject/copy_faults.h"

namespace cuaudit::record {
namespace {

bool can_lose_data(const Call& call, bool captured) {
  const auto* copy = std::get_if<Copy>(&call.operation);
  const auto linear = [](const Endpoint& end) {
    return end.declared != DeclaredKind::array && end.pointer.memory != Memory::unknown &&
           end.pointer.memory != Memory::unmapped;
  };
  return copy != nullptr && !captured && copy->shape.bytes() != 0 && linear(copy->to) && linear(copy->from);
}

bool matches(Session& session, const Injection& injection, const Call& call) {
  const ApiInfo& api = info(call.api);
  // <<<>>> goes through a different entry point from one toolkit to the next.
  const bool named = injection.api == api.name || (injection.api == "cudaLaunchKernel" && api.has(trait::launches));
  if (!injection.file.empty() || (!injection.api.empty() && !named)) return false;
  if (!injection.module.empty()) return session.sites.passes_through(call.site, injection.module, injection.offset);
  return named || !api.has(trait::status_only);
}

}  // namespace

const Injection* choose_injection(Session& session, const Call& call, bool captured) {
  const Injection* chosen = nullptr;
  for (std::size_t i = 0; i < session.options.inject.size(); i++) {
    const Injection& injection = session.options.inject[i];
    if (!matches(session, injection, call)) continue;
    const bool loses_data = injection.harm != InjectedFault::fail;
    if (loses_data && !std::holds_alternative<Copy>(call.operation)) continue;
    const std::uint64_t count = ++session.injection_counts[i];
    if (chosen == nullptr && injection.nth.value_or(count) == count && (!loses_data || can_lose_data(call, captured)))
      chosen = &injection;
  }
  return chosen;
}

Status status_for(const Injection& injection, const Call& call) {
  if (injection.status) return Status{*injection.status};
  if (info(call.api).has(trait::launches)) return Status::out_of_resources;
  return info(call.api).has(trait::decode_on_exit) ? Status::out_of_memory : Status::invalid_value;
}

void inject_into_copy(InjectedFault harm, const Call& call) {
  const Copy& copy = std::get<Copy>(call.operation);
  auto* stream = as_pointer<CUstream>(call.stream);
  if (harm == InjectedFault::flip) {
    probe::flip_bit(copy.to.address + copy.shape.width / 3, is_host(copy.to.pointer.memory), stream);
  } else {
    probe::copy_only(copy, harm == InjectedFault::cut ? copy.shape.width / 2 : 0, stream);
  }
}

}  // namespace cuaudit::record
