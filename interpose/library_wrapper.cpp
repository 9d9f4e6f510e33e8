#include "interpose/library_wrapper.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "core/platform/startup.h"
#include "core/process/process.h"
#include "core/record/recorder.h"
#include "interpose/stack_words.h"

namespace cuaudit::interpose {
namespace {

// No signature is known, so all that can hold an argument is passed on. The longest in cuDNN has 27 words on the stack.
using LibraryWords = StackWords<32>;

// What a legacy routine returns, unless it is an index: nothing, or one or two floating-point numbers.
struct Numbers {
  double first, second;
};

constinit std::atomic<const std::vector<Range>*> unwrapped_callers{nullptr};
constinit thread_local const LibraryFunction* called = nullptr;

// Reading the legacy API's error clears it, so it is kept here for the program. As in cuBLAS, all threads share it,
// each routine replaces it, and a shutdown clears it.
constinit std::atomic<int> legacy_error{0};

template <class Result>
__attribute__((no_sanitize("address"))) Result wrapper(Word a, Word b, Word c, Word d, Word e, Word f, double x0,
                                                       double x1, double x2, double x3, double x4, double x5, double x6,
                                                       double x7, LibraryWords on_stack) {
  const LibraryFunction& function = *called;
  const LibraryWords rest = readable_part(on_stack);
  const auto& stack = rest.words;
  const std::array words{a, b, c, d, e, f, stack[0], stack[1], stack[2], stack[3], stack[4], stack[5], stack[6]};
  const record::LibraryCallInfo info{*function.library, function.name, CUAUDIT_RETURN_SLOT(), words};
  // A call that succeeds starts no session, since it need not have started CUDA.
  const auto with_recorder = [](const auto& work) {
    if (record::Recorder* recorder = process::recorder())
      record::run_isolated([&] { work(recorder->library_calls()); });
  };

  std::optional<int> injected;
  static const bool injects = !platform::startup().variable("CUAUDIT_INJECT").empty();
  if (injects) with_recorder([&](record::LibraryCalls& calls) { injected = calls.injected_failure(info); });
  Result result{};
  if (!injected)
    result =
        as_pointer<decltype(&wrapper<Result>)>(function.real)(a, b, c, d, e, f, x0, x1, x2, x3, x4, x5, x6, x7, rest);

  int code = 0;
  if (function.legacy_reader != nullptr) {
    code = injected ? *injected : function.legacy_reader();
    legacy_error = code;
  } else if constexpr (std::is_same_v<Result, Word>) {
    if (injected) result = static_cast<Word>(*injected);
    if (function.name == legacy_blas_reader) {
      const int kept = legacy_error.exchange(0);
      if (static_cast<int>(result) == 0) result = static_cast<Word>(kept);
    }
    if (function.name == "cublasShutdown") legacy_error = 0;
    code = static_cast<int>(result);
  }
  if (function.library->is_failure(code))
    with_recorder([&](record::LibraryCalls& calls) { calls.record(info, code, injected.has_value()); });
  return result;
}

}  // namespace

// The libraries call undocumented functions of each other's, whose arguments and results may be anything.
extern "C" [[gnu::used]] void* cuaudit_library_target(const LibraryFunction* function, Address caller) noexcept {
  const std::vector<Range>& ranges = *unwrapped_callers.load(std::memory_order_acquire);
  if (std::ranges::any_of(ranges, [&](const Range& range) { return range.contains(caller); }))
    return as_pointer(function->real);
  called = function;
  const bool returns_numbers = function->legacy_reader != nullptr && !function->name.starts_with("cublasI");
  return returns_numbers ? reinterpret_cast<void*>(wrapper<Numbers>) : reinterpret_cast<void*>(wrapper<Word>);
}

asm(R"(
  .pushsection .text
  .globl cuaudit_library_entry
  .hidden cuaudit_library_entry
  .type cuaudit_library_entry, @function
cuaudit_library_entry:
  .cfi_startproc
  endbr64
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  sub $128, %rsp
  .cfi_adjust_cfa_offset 128
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\n, 16*\n(%rsp)
  .endr
  mov %r11, %rdi
  mov 184(%rsp), %rsi
  call cuaudit_library_target
  mov %rax, %r11
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16*\n(%rsp), %xmm\n
  .endr
  add $128, %rsp
  .cfi_adjust_cfa_offset -128
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .size cuaudit_library_entry, .-cuaudit_library_entry
  .popsection
)");

// Another thread may be reading the old list, so it is never freed.
void set_unwrapped_callers(std::vector<Range> ranges) {
  const std::vector<Range>* known = unwrapped_callers;
  if (known == nullptr || *known != ranges) unwrapped_callers = new std::vector(std::move(ranges));
}

}  // namespace cuaudit::interpose
