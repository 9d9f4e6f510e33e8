#include "cupti/callbacks.h"

#include <array>
#include <cstring>
#include <tuple>

#include "core/decode/decoders.h"
#include "core/process/process.h"
#include "core/record/recorder.h"
#include "cupti/deferred_callbacks.h"

namespace cuaudit::cupti {
namespace {

// CUPTI hands over a struct that has the API's parameters as members, in order.
template <class... Parameters>
void decode_struct(void (*decoder)(decode::Request&, Parameters...), decode::Request& request,
                   const std::byte* members) {
  [[maybe_unused]] std::size_t offset = 0;
  [[maybe_unused]] const auto next = [&]<class Parameter>(std::type_identity<Parameter> /*type*/) {
    Parameter value;
    offset = (offset + alignof(Parameter) - 1) / alignof(Parameter) * alignof(Parameter);
    std::memcpy(static_cast<void*>(&value), members + offset, sizeof value);  // NOLINT(bugprone-sizeof-expression)
    offset += sizeof value;                                                   // NOLINT(bugprone-sizeof-expression)
    return value;
  };
  if (members == nullptr && sizeof...(Parameters) != 0) return;
  std::apply([&](Parameters... arguments) { decoder(request, arguments...); },
             std::tuple<Parameters...>{next(std::type_identity<Parameters>())...});
}

template <auto decoder>
void decode_members(decode::Request& request, const void* members) {
  decode_struct(decoder, request, static_cast<const std::byte*>(members));
}

constexpr auto decoders = [] {
  using namespace decode;  // NOLINT(google-build-using-namespace)
  return std::to_array<void (*)(decode::Request&, const void*)>({
#define RUNTIME(name, variant, decoder, traits) decode_members<decoder>,
#define DRIVER(name, decoder, traits) decode_members<decoder>,
#include "core/model/apis.def"
  });
}();

struct Route {
  const ApiInfo* api = nullptr;
  bool per_thread = false;
  bool old_batch_abi = false;
};

constinit std::array<Route, std::size_t{2} * id_limit> routes{};

std::size_t index_of(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return domain == CUPTI_CB_DOMAIN_DRIVER_API ? id : id + id_limit;
}

void note_module(const CUpti_ResourceData& resource) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  if (module == nullptr || module->pCubin == nullptr) return;
  record::run_isolated([&] {
    process::note_module({reinterpret_cast<const std::uint8_t*>(module->pCubin), module->cubinSize});
  });
}

void note_shutdown() {
  record::run_isolated([] {
    if (record::Session* session = process::session())
      session->note_cupti_unavailable("CUPTI stopped after an error of its own");
  });
}

}  // namespace

bool adopt(CUpti_CallbackDomain domain, CUpti_CallbackId id, std::string_view name) {
  const bool old_batch_abi =
      domain == CUPTI_CB_DOMAIN_DRIVER_API ? name.find("_v2") == std::string_view::npos : name.ends_with("_v12080");
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) name = name.substr(0, name.rfind("_v"));
  const ApiInfo* api = api_named(name);
  // nvcc's glue has no struct of parameters, and the public call inside it is seen anyway.
  if (api == nullptr || api->has(trait::frequent) || name.starts_with("__")) return false;
  routes.at(index_of(domain, id)) = {api, is_per_thread_variant(name), old_batch_abi};
  return true;
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) noexcept {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) return note_module(*static_cast<const CUpti_ResourceData*>(data));
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API && domain != CUPTI_CB_DOMAIN_RUNTIME_API) return note_shutdown();
  if (record::Recorder* recorder = process::recorder())
    dispatch(*recorder, domain, id, *static_cast<const CUpti_CallbackData*>(data), CUAUDIT_RETURN_SLOT());
}

void dispatch(record::Recorder& recorder, CUpti_CallbackDomain domain, CUpti_CallbackId id,
              const CUpti_CallbackData& call, platform::ReturnSlot caller) noexcept {
  const std::size_t index = index_of(domain, id);
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  const Route& route = routes[index];
  const record::CallFrame* top = recorder.top();
  const bool nested = entering ? !recorder.takes(route.api->id, caller) : top == nullptr || top->info.callback != index;
  if (call.context != nullptr) recorder.note_context(handle_of(call.context));
  if (nested && (!entering || domain == CUPTI_CB_DOMAIN_RUNTIME_API)) return;

  const record::CallInfo call_info{
      .api = route.api->id,
      .per_thread = route.per_thread,
      .caller = caller,
      .old_batch_abi = route.old_batch_abi,
      .kernel_symbol = route.api->has(trait::launches) ? call.symbolName : nullptr,
      .callback = static_cast<std::uint32_t>(index),
      .parameters = domain == CUPTI_CB_DOMAIN_DRIVER_API ? const_cast<void*>(call.functionParams) : nullptr};
  const auto decode = [&](decode::Request& request) { decoders[raw(route.api->id)](request, call.functionParams); };
  if (nested) {
    recorder.enter_nested(call_info, record::Decoding(decode));
  } else if (entering) {
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || route.api->has(trait::launches)) enable_deferred_callbacks();
    recorder.enter(call_info, record::Decoding(decode));
  } else {
    recorder.leave(caller, record::Decoding(decode), *static_cast<const int*>(call.functionReturnValue));
  }
}

}  // namespace cuaudit::cupti
