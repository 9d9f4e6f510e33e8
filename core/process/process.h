// Starts and ends the session of this process, and gives each thread its recorder.
#pragma once

#include <string>

#include "core/record/isolation.h"
#include "core/record/recorder.h"

namespace cuaudit::process {

// Started by the first use. Null once auditing is disabled.
record::Session* session();

// Whether this process has used CUDA. Starts nothing.
bool has_session() noexcept;

// Null if this thread's calls are not to be recorded now: they are cuaudit's own, or auditing is disabled.
record::Recorder* recorder() noexcept;

// Whether this thread is inside a call that is being recorded. Starts nothing.
bool is_recording() noexcept;

// As the session's functions of these names, now or when the process first uses CUDA.
void note_unseen(const std::string& sentence);
void add_notice(const std::string& sentence);

// A runtime whose calls cannot be seen is about to load the driver.
void note_driver_attempt(platform::ReturnSlot caller);

bool can_load_driver();

// Whether the driver cannot describe kernels' parameters, which must then be read from each module.
bool needs_modules();
void note_module(std::span<const std::uint8_t> cubin);

// In the child of a fork.
void forget_parent() noexcept;

// At the very end of `exit`. Returns the status that the process should end with.
int conclude(int status) noexcept;

// The same from `_exit`, which may be in a signal handler. It waits for the report only if that can fail the run.
int conclude_abruptly(int status) noexcept;

// Set at load, if CUPTI is not even to be tried.
extern constinit const char* cupti_absence;

}  // namespace cuaudit::process
