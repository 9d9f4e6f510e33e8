// The malloc family, passed on to the next allocator, with each block's size noted on the way.
#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdlib>

#include "core/platform/heap.h"
#include "core/platform/heap_origins.h"

namespace {

namespace heap = cuaudit::platform::heap;

// Starts as a function that looks up the next definition, so that later calls need no test.
template <class Signature, const char* name>
struct Next;

template <class Result, class... Parameters, const char* name>
struct Next<Result(Parameters...), name> {
  // With noexcept, a wrapper can end in a jump to it.
  using Function = Result (*)(Parameters...) noexcept;

  static Result first(Parameters... arguments) noexcept {
    function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
    return call(arguments...);
  }
  static Result call(Parameters... arguments) { return function.load(std::memory_order_relaxed)(arguments...); }

  static inline constinit std::atomic<Function> function{first};
};

// NOLINTBEGIN(modernize-avoid-c-arrays): a template's argument must be an object with linkage
constexpr char realloc_name[] = "realloc";
constexpr char usable_size_name[] = "malloc_usable_size";
constexpr char free_name[] = "free";
constexpr char aligned_alloc_name[] = "aligned_alloc";
constexpr char memalign_name[] = "memalign";
constexpr char posix_memalign_name[] = "posix_memalign";
// NOLINTEND(modernize-avoid-c-arrays)

using Size = std::size_t;

void* first_malloc(Size size);
constinit std::atomic<void* (*)(Size)> next_malloc{first_malloc};

// dlsym frees the text of an earlier error, so `free` must be known before there is one, and that text is allocated.
void* first_malloc(Size size) {
  Next<void(void*), free_name>::call(nullptr);
  next_malloc = reinterpret_cast<void* (*)(Size)>(dlsym(RTLD_NEXT, "malloc"));
  return next_malloc.load()(size);
}

void* first_calloc(Size count, Size size);
constinit std::atomic<void* (*)(Size, Size)> next_calloc{first_calloc};

// Before glibc 2.34, a thread's first dlsym calls calloc, and uses a static buffer if that fails.
void* first_calloc(Size count, Size size) {
  static constinit thread_local volatile bool looking_up = false;
  if (looking_up) return nullptr;
  looking_up = true;
  next_calloc = reinterpret_cast<void* (*)(Size, Size)>(dlsym(RTLD_NEXT, "calloc"));
  return next_calloc.load()(count, size);
}

// It is inlined, so the return address is the allocator's.
[[gnu::always_inline]] inline void* note_new(void* block, Size size) {
  heap::note(block, size);
  if (size < heap::smallest_with_origin) return block;
  return heap::note_origin(block, size, cuaudit::address_of(__builtin_return_address(0)));
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

void* malloc(Size size) noexcept { return note_new(next_malloc.load(std::memory_order_relaxed)(size), size); }

void* calloc(Size count, Size size) noexcept {
  return note_new(next_calloc.load(std::memory_order_relaxed)(count, size), count * size);
}

// A block is forgotten before it is given back, since another thread may get its address at once.
void* realloc(void* block, Size size) noexcept {
  heap::forget(block);
  return note_new(Next<void*(void*, Size), realloc_name>::call(block, size), size);
}

void free(void* block) noexcept {
  heap::forget(block);
  Next<void(void*), free_name>::call(block);
}

// A program that asks may use all of it.
Size malloc_usable_size(void* block) noexcept {
  const Size size = Next<Size(void*), usable_size_name>::call(block);
  if (heap::block_from(cuaudit::address_of(block))) heap::note(block, size);
  return size;
}

void* aligned_alloc(Size alignment, Size size) noexcept {
  return note_new(Next<void*(Size, Size), aligned_alloc_name>::call(alignment, size), size);
}

void* memalign(Size alignment, Size size) noexcept {
  return note_new(Next<void*(Size, Size), memalign_name>::call(alignment, size), size);
}

int posix_memalign(void** block, Size alignment, Size size) noexcept {
  const int error = Next<int(void**, Size, Size), posix_memalign_name>::call(block, alignment, size);
  if (error == 0) note_new(*block, size);
  return error;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
