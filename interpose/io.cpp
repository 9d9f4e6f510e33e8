#include "interpose/io.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <cstdio>

#include "core/platform/page_traps.h"
#include "interpose/life.h"
#include "interpose/next.h"

namespace cuaudit::interpose {
namespace {

using Size = std::size_t;

void release(const void* data, Size size) { platform::release_pages_in({address_of(data), size}); }

void release_each(const iovec* parts, Size count) {
  for (Size i = 0; parts != nullptr && count <= UIO_MAXIOV && i < count; i++)
    release(parts[i].iov_base, parts[i].iov_len);
}

void release_message(const msghdr* message) {
  if (message != nullptr) release_each(message->msg_iov, message->msg_iovlen);
}

}  // namespace

// Each row: the result, the names of two functions, their parameters, their arguments, and what to release.
#define CUAUDIT_IO_FUNCTIONS(PAIR)                                                                       \
  PAIR(ssize_t, read, write, (int file, void* data, Size size), (file, data, size), release(data, size)) \
  PAIR(ssize_t, pread, pwrite, (int file, void* data, Size size, off_t at), (file, data, size, at),      \
       release(data, size))                                                                              \
  PAIR(ssize_t, pread64, pwrite64, (int file, void* data, Size size, off_t at), (file, data, size, at),  \
       release(data, size))                                                                              \
  PAIR(ssize_t, readv, writev, (int file, const iovec* parts, int count), (file, parts, count),          \
       release_each(parts, static_cast<Size>(count)))                                                    \
  PAIR(ssize_t, recv, send, (int file, void* data, Size size, int flags), (file, data, size, flags),     \
       release(data, size))                                                                              \
  PAIR(ssize_t, recvmsg, sendmsg, (int file, msghdr* message, int flags), (file, message, flags),        \
       release_message(message))                                                                         \
  PAIR(Size, fread, fwrite, (void* data, Size size, Size count, FILE* file), (data, size, count, file),  \
       release(data, times(size, count)))                                                                \
  PAIR(Size, fread_unlocked, fwrite_unlocked, (void* data, Size size, Size count, FILE* file),           \
       (data, size, count, file), release(data, times(size, count)))

// The label gives the symbol its name, since the C library's headers may define these functions inline.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUAUDIT_WRAP(Result, name, parameters, arguments, prepare) \
  constinit Next<Result parameters> next_##name(#name);            \
  CUAUDIT_EXPORT Result wrapped_##name parameters asm(#name);      \
  Result wrapped_##name parameters {                               \
    if (platform::has_trapped_pages()) prepare;                    \
    return next_##name.get() arguments;                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define CUAUDIT_WRAP_PAIR(Result, in, out, ...) \
  CUAUDIT_WRAP(Result, in, __VA_ARGS__) CUAUDIT_WRAP(Result, out, __VA_ARGS__)
CUAUDIT_IO_FUNCTIONS(CUAUDIT_WRAP_PAIR)

void resolve_io_functions() {
#define CUAUDIT_RESOLVE_PAIR(Result, in, out, ...) \
  next_##in.get();                                 \
  next_##out.get();
  CUAUDIT_IO_FUNCTIONS(CUAUDIT_RESOLVE_PAIR)
}

}  // namespace cuaudit::interpose
