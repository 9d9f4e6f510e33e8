#include "core/platform/page_traps.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <span>
#include <utility>

namespace cuaudit::platform {
namespace {

constexpr greg_t trap_flag = 0x100;
constexpr greg_t write_fault = 2;
constexpr std::size_t frame_limit = 32;

// Both signals come from the thread's own instruction, and none that holds this lock makes such an access.
constinit std::mutex lock;
struct Trapped {
  std::atomic<Address> begin{}, end{};

  [[nodiscard]] Range range() const {
    const Address first = begin;
    return {first, std::max(first, end.load()) - first};
  }
};
constinit std::array<Trapped, 16> ranges{};  // written under the lock
constinit std::atomic<std::size_t> range_count{0};
constinit std::uint64_t releases = 0;
constinit TrapHandlers tell{};
struct sigaction program_fault_action, program_step_action;

constinit thread_local bool stepping = false;
constinit thread_local std::uint64_t releases_seen = 0;

std::span<const Trapped> trapped() { return std::span(ranges).first(range_count); }

bool is_trapped(Range range) {
  return std::ranges::any_of(trapped(), [&](const Trapped& each) { return each.range().overlaps(range); });
}

void protect_all(int protection) {
  for (const Trapped& each : trapped()) mprotect(as_pointer(each.begin.load()), each.range().size, protection);
}

void release_all() {
  protect_all(PROT_READ | PROT_WRITE);
  if (range_count.exchange(0) == 0) return;
  releases++;
  tell.released();
}

// The signal is the program's. A fault comes again by itself once this returns.
void pass_on(int signal, const siginfo_t& about, const struct sigaction& action) {
  release_all();
  sigaction(signal, &action, nullptr);
  if (signal != SIGSEGV || about.si_code <= 0) raise(signal);
}

bool is_on_alternate_stack() {
  stack_t stack{};
  return sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_ONSTACK) != 0;
}

void handle_fault(const siginfo_t& about, ucontext_t& context) {
  greg_t* registers = context.uc_mcontext.gregs;
  const Address address = address_of(about.si_addr);
  if (about.si_code <= 0 || !is_trapped({address, 1})) {
    // Another thread may have released the page since the access.
    if (about.si_code <= 0 || std::exchange(releases_seen, releases) == releases)
      pass_on(SIGSEGV, about, program_fault_action);
    return;
  }
  open_page(address);
  const Touch touch{address, Address{static_cast<std::uint64_t>(registers[REG_RIP])},
                    (registers[REG_ERR] & write_fault) != 0};
  // An alternate stack is too small for the handler, and a thread that blocks SIGTRAP cannot be stepped.
  if (is_on_alternate_stack() || sigismember(&context.uc_sigmask, SIGTRAP) != 0 || !tell.touched(touch))
    return release_all();
  stepping = true;
  registers[REG_EFL] |= trap_flag;
}

void handle_signal(int signal, siginfo_t* about, void* context) {
  const int saved = errno;
  ucontext_t& interrupted = *static_cast<ucontext_t*>(context);
  const std::lock_guard guard(lock);
  if (signal == SIGSEGV) {
    handle_fault(*about, interrupted);
  } else if (std::exchange(stepping, false)) {
    interrupted.uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
    protect_all(PROT_NONE);
  } else {
    pass_on(signal, *about, program_step_action);
  }
  errno = saved;
}

// The program may have set its own action since the last time.
void take_signal(int signal, struct sigaction& programs) {
  struct sigaction ours {};
  ours.sa_sigaction = handle_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  struct sigaction before {};
  if (sigaction(signal, &ours, &before) == 0 && before.sa_sigaction != handle_signal) programs = before;
}

}  // namespace

bool trap_pages(Range pages, TrapHandlers handlers) {
  const std::lock_guard guard(lock);
  if (std::ranges::count(trapped(), pages, &Trapped::range) != 0) return true;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  if (range_count == ranges.size() || sigismember(&blocked, SIGSEGV) != 0 || sigismember(&blocked, SIGTRAP) != 0)
    return false;
  take_signal(SIGSEGV, program_fault_action);
  take_signal(SIGTRAP, program_step_action);
  tell = handlers;
  ranges.at(range_count).begin = pages.begin;
  ranges.at(range_count).end = pages.end();
  range_count++;
  return mprotect(as_pointer(pages.begin), pages.size, PROT_NONE) == 0;
}

void release_pages(void (*last)()) {
  const std::lock_guard guard(lock);
  last();
  release_all();
}

bool has_trapped_pages() { return range_count.load(std::memory_order_relaxed) != 0; }

void release_pages_in(Range range) {
  if (is_trapped(range)) release_pages([] {});
}

void open_page(Address address) {
  mprotect(as_pointer(Address{raw(address) / page_size * page_size}), page_size, PROT_READ | PROT_WRITE);
}

std::vector<Address> stack_of(const Touch& touch) {
  std::vector<Address> stack;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& addresses = *static_cast<std::vector<Address>*>(data);
        if (_Unwind_GetIP(frame) != 0) addresses.push_back(Address{_Unwind_GetIP(frame)});
        return addresses.size() < frame_limit ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  stack.erase(stack.begin(), std::ranges::find(stack, touch.instruction));
  if (stack.empty()) stack.push_back(touch.instruction);
  // A return address lies behind the instruction that it stands for.
  stack.front() = stack.front() + 1;
  return stack;
}

}  // namespace cuaudit::platform
