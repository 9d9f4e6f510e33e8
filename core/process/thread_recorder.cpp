// The recorder of each thread.
#include "core/platform/per_thread.h"
#include "core/process/process.h"

namespace cuaudit::process {

using OwnRecorder = platform::PerThread<record::Recorder>;

record::Recorder* recorder() noexcept {
  if (record::in_own_code) return nullptr;
  record::Session* now = session();
  if (now == nullptr) return nullptr;
  if (record::Recorder* own = OwnRecorder::get(); own != nullptr && &own->session() == now) return own;
  record::Recorder* made = nullptr;
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): `run_isolated` catches it
  record::run_isolated([&] { OwnRecorder::set(made = new record::Recorder(*now)); });
  return made;
}

bool is_recording() noexcept { return OwnRecorder::get() != nullptr && OwnRecorder::get()->top() != nullptr; }

}  // namespace cuaudit::process
