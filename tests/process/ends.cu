// Ignores a failure, and then ends in the way that its first argument names.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <thread>

#include "modes.h"

static bool outside_main = false;

// glibc passes main's arguments to constructors too.
__attribute__((constructor)) static void before_main(int argc, char** argv) {
  outside_main = argc > 1 && std::strcmp(argv[1], "outside_main") == 0;
  if (outside_main) ignore_a_failure();
}

static struct AfterMain {
  ~AfterMain() {
    if (outside_main) cudaMemset(nullptr, 0, 64);  // mark: destructor
    std::puts("destructor");
  }
} after_main;

static void say_now(const char* text) {
  if (write(STDOUT_FILENO, text, std::strlen(text)) < 0) _exit(1);
}

static int crash(char**) { return *static_cast<volatile int*>(nullptr); }

static int crash_into_own_handler(char**) {
  std::signal(SIGSEGV, [](int) {
    say_now("own handler\n");
    _exit(7);
  });
  return crash(nullptr);
}

static int exit_from_thread(char**) {
  std::thread([] { std::exit(0); }).join();
  return 1;
}

static int exit_among_busy_threads(char**) {
  for (int i = 0; i < 3; i++) {
    std::thread([] {
      for (;;) cudaDeviceSynchronize();
    }).detach();
  }
  usleep(20'000);
  _exit(0);
}

static int await_signal(char**) {
  say_now("ready\n");
  return pause();
}

static int replace_self(char**) {
  std::fflush(stdout);
  return execl("/proc/self/exe", "ends", "return", "0", nullptr);
}

[[noreturn]] static void run_until_killed(long microseconds) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  timer_t timer{};
  const itimerspec when{{0, 0}, {microseconds / 1000000, microseconds % 1000000 * 1000}};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 || timer_settime(timer, 0, &when, nullptr) != 0) _exit(1);
  ignore_a_failure();
  say_now("failed once\n");
  for (char bytes[8] = {};;) {
    cudaMemcpy(bytes, nullptr, sizeof bytes, cudaMemcpyDeviceToHost);
    cudaDeviceSynchronize();
  }
}

int main(int argc, char** argv) {
  if (outside_main) return 0;
  if (argc == 3 && std::strcmp(argv[1], "killed_after") == 0) run_until_killed(std::atol(argv[2]));
  std::atexit([] { std::puts("exit handler"); });
  ignore_a_failure();
  const Modes modes = {
      {"return", [](char** status) { return std::atoi(*status); }},
      {"_exit", [](char** status) -> int { _exit(std::atoi(*status)); }},
      {"quick_exit", [](char** status) -> int { std::quick_exit(std::atoi(*status)); }},
      {"abort", [](char**) -> int { std::abort(); }},
      {"crash", crash},
      {"crash_into_own_handler", crash_into_own_handler},
      {"exit_from_thread", exit_from_thread},
      {"exit_among_busy_threads", exit_among_busy_threads},
      {"await_signal", await_signal},
      {"exec", replace_self},
  };
  return run_mode(modes, argc, argv);
}
