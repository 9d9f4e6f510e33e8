// Turns CUPTI's callbacks into entries and exits of the recorder.
#pragma once

#include <cupti_callbacks.h>

#include <string_view>
#include "core/record/recorder.h"

namespace cuaudit::cupti {

inline constexpr CUpti_CallbackId id_limit = 2048;

// Ids differ between toolkits, so they are matched to the table of APIs by CUPTI's name for them, such as
// "cudaMemcpy_ptds_v7000". Returns whether the id is wanted.
bool adopt(CUpti_CallbackDomain domain, CUpti_CallbackId id, std::string_view name);

void CUPTIAPI on_callback(void* user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) noexcept;

// What `on_callback` does with an adopted API's callback, once it has the thread's recorder.
void dispatch(record::Recorder& recorder, CUpti_CallbackDomain domain, CUpti_CallbackId id,
              const CUpti_CallbackData& call, platform::ReturnSlot caller) noexcept;

}  // namespace cuaudit::cupti
