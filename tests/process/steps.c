// Does what its arguments say, in order, on the runtime of scripted_runtime.c.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

extern int next_status;
int cudaSetDevice(int device);
int cudaGetDeviceCount(int* count);
int cudaMemGetInfo(size_t* available, size_t* total);
int cudaMalloc(void** buffer, size_t size);
int cudaMemcpy(void* to, const void* from, size_t size, int kind);
int cudaMemcpy2DAsync(void*, size_t, const void*, size_t, size_t, size_t, int kind, void* stream);
int cudaDeviceSynchronize(void);

enum { download_kind = 2, out_of_memory = 2, unloading = 4, no_device = 100, unknown = 999 };
static void* const on_device = (void*)0x7000000000;
static char result[64];

static void ignore(void) {
  void* buffer = NULL;
  next_status = out_of_memory;
  cudaMalloc(&buffer, 64);  // mark: ignored
}

static void ignore_deeper(void) {
  char untouched[8192];
  ignore();
  __asm__ volatile("" : : "r"(untouched));
}

static void download(int status) {
  next_status = status;
  if (cudaMemcpy(result, on_device, sizeof result, download_kind) != 0) puts("download failed");  // mark: printed
}

static void late_download(void) {
  next_status = unloading;
  cudaMemcpy(result, on_device, sizeof result, download_kind);  // mark: late
}

static void query(void) {
  size_t available = 0, total = 0;
  next_status = no_device;
  cudaMemGetInfo(&available, &total);  // mark: query
}

static void count_devices(void) {
  int count = 0;
  next_status = no_device;
  cudaGetDeviceCount(&count);
}

static sigjmp_buf timed_out;
static void jump(int signal) { siglongjmp(timed_out, 1); }

static void wait_until(int signal_number, void (*handler)(int)) {
  signal(signal_number, handler);
  ualarm(100000, 0);
  if (sigsetjmp(timed_out, 1) == 0) cudaDeviceSynchronize();
}

static void first_frame(void) {
  cudaSetDevice(0);
  if (cudaMemcpy2DAsync(result, 8, on_device, 8, 0, 0, download_kind, (void*)2) != 0) _exit(9);
}

// On stacks that end ever nearer to a page that cannot be read.
static void in_coroutines(void) {
  enum { size = 1 << 20, page = 4096 };
  char* stack = mmap(NULL, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack + size, page, PROT_NONE);
  for (int spare = 128; spare >= 0; spare -= 16) {
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size - spare};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, first_frame, 0);
    swapcontext(&caller, &coroutine);
  }
}

int main(int count, char** words) {
  for (int i = 1; i < count; i++) {
    const char* step = words[i];
    next_status = 0;
    if (strcmp(step, "succeed") == 0) cudaSetDevice(0);
    if (strcmp(step, "ignore") == 0) ignore();
    if (strcmp(step, "ignore_deeper") == 0) ignore_deeper();
    if (strcmp(step, "failed_download") == 0) download(unknown + 1000);
    if (strcmp(step, "download") == 0) download(0);
    if (strcmp(step, "late_download") == 0) late_download();
    if (strcmp(step, "query") == 0) query();
    if (strcmp(step, "count_devices") == 0) count_devices();
    if (strcmp(step, "time_out") == 0) wait_until(SIGALRM, jump);
    if (strcmp(step, "die_waiting") == 0) wait_until(SIGALRM, SIG_DFL);
    if (strcmp(step, "coroutines") == 0) in_coroutines();
    if (strcmp(step, "delete_self") == 0) unlink(words[0]);
    if (strcmp(step, "change_user") == 0 && setuid(65534) != 0) return 8;
    if (strcmp(step, "_exit") == 0) _exit(0);
    if (strcmp(step, "quick_exit") == 0) quick_exit(0);
    if (strcmp(step, "fail") == 0) return 3;
  }
  return 0;
}
