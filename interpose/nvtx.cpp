// The handle of a string or a domain is its interned text, and that of a heap or a region is its address.
#include "interpose/nvtx.h"

#include <cstdlib>

#include "core/platform/startup.h"
#include "core/process/annotations.h"
#include "core/record/isolation.h"
#include "core/record/labels.h"
#include "interpose/life.h"
#include "interpose/nvtx_abi.h"

namespace cuaudit::interpose {
namespace {

using Says = Annotation::Says;

std::string_view text_of(nvtx::MessageType type, const char* message) {
  const bool is_text = type == nvtx::MessageType::ascii || type == nvtx::MessageType::registered;
  return is_text && message != nullptr ? message : "";
}

int push_in_domain(const void* domain, const nvtx::EventAttributes* event) {
  const bool has_message = event != nullptr && event->size >= sizeof *event;
  record::push_range(domain, has_message ? text_of(event->message_type, event->message) : "");
  return nvtx::no_tracking;
}

int pop_in_domain(const void* domain) {
  record::pop_range(domain);
  return nvtx::no_tracking;
}

int push_event(const nvtx::EventAttributes* event) { return push_in_domain(nullptr, event); }
int push_unnamed(const wchar_t* /*name*/) { return push_in_domain(nullptr, nullptr); }
int pop() { return pop_in_domain(nullptr); }

int push_name(const char* name) {
  record::push_range(nullptr, text_of(nvtx::MessageType::ascii, name));
  return nvtx::no_tracking;
}

const char* keep(const char* text) {
  const char* kept = nullptr;
  if (text != nullptr) record::run_isolated([&] { kept = intern(text).data(); });
  return kept;
}

const char* keep_in_domain(const void* /*domain*/, const char* text) { return keep(text); }

Address register_heap(const void* /*domain*/, const nvtx::Heap* heap) {
  const bool has_range = heap != nullptr && heap->type == nvtx::virtual_address && heap->range != nullptr;
  return has_range ? heap->range->begin : Address{UINT64_MAX};
}

void reset_heap(const void* /*domain*/, Address heap) {
  process::change_region(Says::reset, {heap}, "nvtxMemHeapReset", CUAUDIT_RETURN_SLOT());
}

void register_regions(const void* /*domain*/, const nvtx::Registration* batch) {
  for (std::size_t i = 0; batch != nullptr && batch->type == nvtx::virtual_address && i < batch->items.count; i++) {
    const auto [size, begin] = batch->items[i];
    process::change_region(Says::region, {begin, size}, "nvtxMemRegionsRegister", CUAUDIT_RETURN_SLOT());
    if (batch->handles != nullptr) batch->handles[i] = begin;
  }
}

void resize_regions(const void* /*domain*/, const nvtx::Batch<nvtx::VirtualRange>* batch) {
  for (std::size_t i = 0; batch != nullptr && batch->type == nvtx::virtual_address && i < batch->items.count; i++) {
    const auto [size, begin] = batch->items[i];
    process::change_region(Says::resize, {begin, size}, "nvtxMemRegionsResize", CUAUDIT_RETURN_SLOT());
  }
}

void unregister_regions(const void* /*domain*/, const nvtx::Batch<Address>* batch) {
  for (std::size_t i = 0; batch != nullptr && i < batch->items.count; i++)
    process::change_region(Says::release, {batch->items[i]}, "nvtxMemRegionsUnregister", CUAUDIT_RETURN_SLOT());
}

void name_regions(const void* /*domain*/, const nvtx::Batch<nvtx::RegionName>* batch) {
  for (std::size_t i = 0; batch != nullptr && i < batch->items.count; i++) {
    const nvtx::RegionName& each = batch->items[i];
    process::name_memory(Says::name, {each.region}, text_of(each.name_type, each.name));
  }
}

template <class Function>
void set_slot(const nvtx::Callbacks& callbacks, nvtx::Module module, unsigned slot, Function* function) {
  void*** slots = nullptr;
  unsigned count = 0;
  if (callbacks.slots_of(module, &slots, &count) != 0 && slot < count && slots[slot] != nullptr)
    *slots[slot] = reinterpret_cast<void*>(function);
}

}  // namespace

void request_nvtx() { setenv("NVTX_INJECTION64_PATH", platform::startup().library.c_str(), 0); }

// Each module's copy of NVTX calls this at its first use.
CUAUDIT_EXPORT int InitializeInjectionNvtx2(nvtx::GetExportTable get_table) {
  using nvtx::Module;
  const auto* callbacks = static_cast<const nvtx::Callbacks*>(get_table(nvtx::callbacks_table));
  if (callbacks == nullptr) return 0;
  set_slot(*callbacks, Module::core, nvtx::range_push_ex, push_event);
  set_slot(*callbacks, Module::core, nvtx::range_push, push_name);
  set_slot(*callbacks, Module::core, nvtx::range_push_wide, push_unnamed);
  set_slot(*callbacks, Module::core, nvtx::range_pop, pop);
  set_slot(*callbacks, Module::domains, nvtx::domain_push, push_in_domain);
  set_slot(*callbacks, Module::domains, nvtx::domain_pop, pop_in_domain);
  set_slot(*callbacks, Module::domains, nvtx::register_string, keep_in_domain);
  set_slot(*callbacks, Module::domains, nvtx::domain_create, keep);
  return 1;
}

CUAUDIT_EXPORT int InitializeInjectionNvtxExtension(const nvtx::Extension* extension) {
  if (extension->module != nvtx::memory_module || extension->compatibility != nvtx::memory_compatibility ||
      extension->segment_count == 0 || extension->segments->slot_count < nvtx::memory_slot_count)
    return 0;
  void** slots = extension->segments->slots;
  slots[nvtx::heap_register] = reinterpret_cast<void*>(register_heap);
  slots[nvtx::heap_unregister] = slots[nvtx::heap_reset] = reinterpret_cast<void*>(reset_heap);
  slots[nvtx::regions_register] = reinterpret_cast<void*>(register_regions);
  slots[nvtx::regions_resize] = reinterpret_cast<void*>(resize_regions);
  slots[nvtx::regions_unregister] = reinterpret_cast<void*>(unregister_regions);
  slots[nvtx::regions_name] = reinterpret_cast<void*>(name_regions);
  return 1;
}

}  // namespace cuaudit::interpose
