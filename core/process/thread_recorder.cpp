// The recorder of each thread.
#include "core/process/process.h"

namespace cuaudit::process {
namespace {

using record::Recorder;

// Not a thread_local object: those are destroyed before the static destructors that still call CUDA.
constinit thread_local Recorder* current = nullptr;

pthread_key_t cleanup_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* recorder) {
      delete static_cast<Recorder*>(recorder);
      current = nullptr;
    });
    return made;
  }();
  return key;
}

}  // namespace

Recorder* recorder() noexcept {
  if (record::in_own_code) return nullptr;
  record::Session* now = session();
  if (now == nullptr) return nullptr;
  if (current != nullptr && &current->session() == now) return current;
  // After a fork, the parent's recorder is left alone: it may be in the middle of a call.
  current = nullptr;
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): `run_isolated` catches it
  record::run_isolated([&] { pthread_setspecific(cleanup_key(), current = new Recorder(*now)); });
  return current;
}

bool is_recording() noexcept { return current != nullptr && current->top() != nullptr; }

}  // namespace cuaudit::process
