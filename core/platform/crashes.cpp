#include "core/platform/crashes.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

#include <utility>
#include "core/platform/host_memory.h"

// The C library's other name for sigaction, which cuaudit does not wrap.
extern "C" int __sigaction(int, const struct sigaction*, struct sigaction*);  // NOLINT(bugprone-reserved-identifier)

namespace cuaudit::platform {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

// What the program has asked for. The installed action has its mask.
struct Action {
  int signal = 0;
  std::atomic<Handler> handler{nullptr};  // null for the default
  std::atomic<int> flags{0};
};

// This thread's latest fault. A handler of the program's mostly raises the signal again, which says nothing of it.
struct LatestFault {
  HostFault fault;
  Address instruction{}, stack_pointer{};
};

struct CrashedThread {
  std::array<Address, 64> stack{};
  std::size_t depth = 0;
  ucontext_t in_handler{}, in_reporter{};
};

constexpr unsigned seconds_to_report = 2;

constinit std::array<Action, 4> actions{{{SIGSEGV}, {SIGBUS}, {SIGFPE}, {SIGILL}}};
constinit std::atomic<pid_t> watched_process{0};
constinit std::atomic<CrashReporter> reporter{nullptr};
constinit std::atomic<bool> changing_action{false}, dying{false};
constinit CrashedThread crashed;
constinit thread_local LatestFault latest_fault;
constinit thread_local bool is_reporting = false;
constinit thread_local bool is_changing_action = false;  // a sanitizer's `signal` calls `sigaction`

Action* action_for(int signal) {
  auto* found = std::ranges::find(actions, signal, &Action::signal);
  return found != actions.end() ? found : nullptr;
}

LatestFault describe_fault(const siginfo_t& info, const ucontext_t& context) {
  constexpr std::uint64_t page_fault = 14;
  constexpr std::uint64_t was_write = 2;
  const auto value_of = [&](int name) { return static_cast<std::uint64_t>(context.uc_mcontext.gregs[name]); };
  LatestFault found{{info.si_signo}, Address{value_of(REG_RIP)}, Address{value_of(REG_RSP)}};
  if ((info.si_signo != SIGSEGV && info.si_signo != SIGBUS) || info.si_code == SI_KERNEL) return found;
  found.fault.address = address_of(info.si_addr);
  if (value_of(REG_TRAPNO) == page_fault)
    found.fault.access = (value_of(REG_ERR) & was_write) != 0 ? HostFault::Access::write : HostFault::Access::read;
  if (found.fault.address == found.instruction) found.fault.access = HostFault::Access::jump;
  return found;
}

// Leaves no frames unless this thread is still handling its latest fault.
void unwind_from_fault() {
  // The unwinder would read the code at the bad address. After a call, the caller is at the top of the stack.
  if (latest_fault.fault.access == HostFault::Access::jump) {
    crashed.depth =
        read_safely(latest_fault.stack_pointer, std::as_writable_bytes(std::span(crashed.stack).first(1))) ? 1 : 0;
    return;
  }
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* /*unused*/) {
        const Address address{_Unwind_GetIP(frame)};
        if (address == Address{}) return _URC_END_OF_STACK;
        if (crashed.depth == 0 && address != latest_fault.instruction) return _URC_NO_REASON;
        crashed.stack.at(crashed.depth) = address + (crashed.depth == 0 ? 1 : 0);
        return ++crashed.depth < crashed.stack.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      nullptr);
}

// The crash may have left the heap locked. Before 2.34, glibc has these two functions only in librt.
void send_after_deadline(int signal) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  const itimerspec deadline{{}, {seconds_to_report, 0}};
  if (int timer = 0; syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0)
    syscall(SYS_timer_settime, timer, 0, &deadline, nullptr);
}

void set_blocked(int signal, bool blocked) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &only, nullptr);
}

// The handler may be on a small alternate stack.
void report_crash(int signal) {
  constexpr std::size_t stack_size = std::size_t{1} << 20U;
  is_reporting = true;
  send_after_deadline(signal);
  set_blocked(signal, false);
  unwind_from_fault();
  void* stack = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (crashed.depth == 0 || stack == MAP_FAILED) return;
  getcontext(&crashed.in_reporter);
  crashed.in_reporter.uc_stack = {stack, 0, stack_size};
  crashed.in_reporter.uc_link = &crashed.in_handler;
  makecontext(
      &crashed.in_reporter, [] { reporter.load()(latest_fault.fault, std::span(crashed.stack).first(crashed.depth)); },
      0);
  swapcontext(&crashed.in_handler, &crashed.in_reporter);
}

// The signal is sent again with its own details, and arrives as the handler returns. So a core dump shows the fault.
[[gnu::noinline]] void die(int signal, siginfo_t* info) {
  if (getpid() == watched_process && latest_fault.fault.signal == signal && !dying.exchange(true)) {
    report_crash(signal);
  } else if (dying && !is_reporting && info->si_code != SI_TIMER) {
    // The threads of a parallel loop all crash at once.
    for (unsigned left = seconds_to_report; left != 0;) left = sleep(left);
  }
  set_blocked(signal, true);
  const struct sigaction by_default {};
  __sigaction(signal, &by_default, nullptr);
  syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), signal, info);
}

void on_signal(int signal, siginfo_t* info, void* context) {
  if (info->si_code > 0 && !is_reporting) latest_fault = describe_fault(*info, *static_cast<ucontext_t*>(context));
  Action& action = *action_for(signal);
  const bool once = (static_cast<unsigned>(action.flags) & SA_RESETHAND) != 0;
  const Handler handler = once ? action.handler.exchange(nullptr) : action.handler.load();
  if (handler == nullptr) return die(signal, info);
  handler(signal, info, context);
}

// An ignored signal stays so, since `exec` passes that on.
void stand_in(Action& action) {
  struct sigaction installed {};
  __sigaction(action.signal, nullptr, &installed);
  if (installed.sa_handler == SIG_IGN || installed.sa_sigaction == on_signal) return;
  action.handler = std::exchange(installed.sa_sigaction, on_signal);
  action.flags = installed.sa_flags;
  installed.sa_flags = static_cast<int>((static_cast<unsigned>(installed.sa_flags) | SA_SIGINFO) & ~SA_RESETHAND);
  __sigaction(action.signal, &installed, nullptr);
}

// False if a handler was installed past the wrappers. That one may pass signals on to cuaudit's, so standing in for it
// could make a loop.
bool step_aside(const Action& action) {
  struct sigaction installed {};
  __sigaction(action.signal, nullptr, &installed);
  if (installed.sa_sigaction != on_signal) return installed.sa_handler == SIG_IGN;
  installed.sa_sigaction = action.handler;
  installed.sa_flags = action.flags;
  __sigaction(action.signal, &installed, nullptr);
  return true;
}

}  // namespace

void watch_for_crashes(CrashReporter report) {
  reporter = report;
  // A forked child has its parent's handlers, and perhaps its lock.
  const bool inherited = watched_process != 0;
  changing_action = true;
  watched_process = getpid();
  for (Action& action : actions) {
    struct sigaction installed {};
    __sigaction(action.signal, nullptr, &installed);
    if (!inherited || installed.sa_handler == SIG_DFL) stand_in(action);
  }
  changing_action = false;
}

// A child that is not watched gets the program's action back for good. After vfork it shares this memory, so it writes
// none.
ProgramsAction::ProgramsAction(int signal) noexcept : signal_(signal) {
  const Action* action = watched_process != 0 && !is_changing_action ? action_for(signal) : nullptr;
  if (action == nullptr) return;
  locked_ = getpid() == watched_process;
  if (locked_) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask_);
    while (changing_action.exchange(true)) sched_yield();
    is_changing_action = true;
  }
  stands_in_ = step_aside(*action);
}

ProgramsAction::~ProgramsAction() {
  if (!locked_) return;
  const int error = errno;
  if (stands_in_) stand_in(*action_for(signal_));
  changing_action = is_changing_action = false;
  pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  errno = error;
}

}  // namespace cuaudit::platform
