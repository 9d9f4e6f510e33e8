#include "interpose/life.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "core/platform/current_test.h"
#include "core/platform/heap_origins.h"
#include "core/platform/images.h"
#include "core/platform/startup.h"
#include "core/process/process.h"
#include "core/record/recorder.h"
#include "cupti/deferred_callbacks.h"
#include "cupti/subscriber.h"
#include "interpose/exec.h"
#include "interpose/kokkos.h"
#include "interpose/new_modules.h"
#include "interpose/next.h"
#include "interpose/nvtx.h"
#include "interpose/static_runtime.h"
#include "sanitizer/subscriber.h"

namespace cuaudit::interpose {
namespace {

constinit Next<void(int)> next_quick_exit("quick_exit");
constinit std::atomic<int> quick_exit_status{0};

[[noreturn]] void end_process(int status) {
  for (;;) syscall(SYS_exit_group, status);
}

// Registered before the program's own handlers and before the loader's, so it runs after them and all destructors.
void at_end_of_exit(int status, void* /*unused*/) {
  if (!process::has_session()) return;
  // This is the flush that `exit` does last. Unlike fflush, it cannot block on a stream that another thread holds.
  fcloseall();
  if (const int report_status = process::conclude(status); report_status != status) end_process(report_status);
}

[[gnu::constructor]] void on_load() { record::run_isolated(start_up); }

}  // namespace

void start_up() {
  static constinit std::atomic<bool> started{false};
  if (started.exchange(true)) return;
  platform::startup();
  platform::program_file();
  platform::image_at(Address{});
  on_exit(at_end_of_exit, nullptr);
  next_quick_exit.get();
  std::at_quick_exit([] { _exit(quick_exit_status); });
  pthread_atfork(nullptr, nullptr, process::forget_parent);
  start_following_children();
  cupti::request_attachment();
  request_nvtx();
  attach_to_kokkos();
  platform::heap::start_noting_origins();
  redirect_static_runtimes();
  platform::set_current_test(platform::startup().variable(platform::test_variable));
  start_following_modules();
}

// Returns the real dlopen.
extern "C" [[gnu::used]] void* cuaudit_before_dlopen(const char* file, int flags, const Address* return_slot) noexcept {
  static constinit std::atomic<void*> real{nullptr};
  if (real == nullptr) real = dlsym(RTLD_NEXT, "dlopen");
  if (record::in_own_code) return real;
  platform::libraries_opened++;
  if (file == nullptr || process::is_recording()) return real;
  if (cupti::lets_calls_past_wrappers(file, flags)) cupti::enable_deferred_callbacks();
  if (std::string_view(file).starts_with("libcuda.so")) {
    record::run_isolated([&] {
      start_up();
      on_driver_wanted(*return_slot, return_slot);
    });
  }
  return real;
}

// dlopen searches the run path of its caller, which it knows by its return address. So this is a jump and not a call.
asm(R"(
  .pushsection .text
  .globl dlopen
  .type dlopen, @function
dlopen:
  .cfi_startproc
  endbr64
  push %rdi
  .cfi_adjust_cfa_offset 8
  push %rsi
  .cfi_adjust_cfa_offset 8
  push %rax
  .cfi_adjust_cfa_offset 8
  lea 24(%rsp), %rdx
  call cuaudit_before_dlopen
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rsi
  .cfi_adjust_cfa_offset -8
  pop %rdi
  .cfi_adjust_cfa_offset -8
  jmp *%rax
  .cfi_endproc
  .size dlopen, .-dlopen
  .popsection
)");

// The driver calls this while it starts, since CUDA_INJECTION64_PATH names this library.
CUAUDIT_EXPORT int InitializeInjection() {
  cupti::attach(sanitizer::subscribe);
  return 1;
}

// An AddressSanitizer build would otherwise refuse to start behind a preloaded library.
CUAUDIT_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // namespace cuaudit::interpose

CUAUDIT_EXPORT void _exit(int status) { cuaudit::interpose::end_process(cuaudit::process::conclude_abruptly(status)); }

CUAUDIT_EXPORT void _Exit(int status) noexcept { _exit(status); }

// The C library ends it with its own `_exit`, and does not tell the handlers the status.
CUAUDIT_EXPORT void quick_exit(int status) noexcept {
  cuaudit::interpose::quick_exit_status = status;
  cuaudit::interpose::next_quick_exit.get()(status);
  _exit(status);
}
