// The Sanitizer API's entry points.
#pragma once

#include <dlfcn.h>
#include <sanitizer.h>

namespace cuaudit::sanitizer {

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CUAUDIT_ENTRY(name) decltype(&::name) name = find<decltype(&::name)>(#name)

struct Library {
  explicit Library(void* opened) : handle(opened) {}

  void* handle;
  bool is_whole = true;

  CUAUDIT_ENTRY(sanitizerSubscribe);
  CUAUDIT_ENTRY(sanitizerEnableDomain);
  CUAUDIT_ENTRY(sanitizerEnableCallback);
  CUAUDIT_ENTRY(sanitizerAddPatches);
  CUAUDIT_ENTRY(sanitizerPatchInstructions);
  CUAUDIT_ENTRY(sanitizerPatchModule);
  CUAUDIT_ENTRY(sanitizerUnpatchModule);
  CUAUDIT_ENTRY(sanitizerSetLaunchCallbackData);
  CUAUDIT_ENTRY(sanitizerGetFunctionPcAndSize);

 private:
  template <class Function>
  Function find(const char* name) {
    void* entry = dlsym(handle, name);
    is_whole &= entry != nullptr;
    return reinterpret_cast<Function>(entry);
  }
};

#undef CUAUDIT_ENTRY

}  // namespace cuaudit::sanitizer
