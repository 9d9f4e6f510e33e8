// Crashes, hangs or misreads an error as its arguments say, in order, on the runtime of scripted_runtime.c.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct dim3 {
  unsigned x, y, z;
};

extern int next_status;
int cudaMalloc(void** buffer, size_t size);
int cudaFree(void* buffer);
int cudaGetLastError(void);
int cudaLaunchKernel(const void* kernel, struct dim3 grid, struct dim3 block, void** arguments, size_t, void* stream);
int cudaDeviceSynchronize(void);

static volatile double* on_device;
static volatile int zero, one = 1;
static sigjmp_buf recovery;
static struct sigaction earlier;
static pthread_barrier_t together;

static void say(const char* text) {
  if (write(STDOUT_FILENO, text, strlen(text)) < 0) _exit(1);
}

static void allocate(void) {
  if (cudaMalloc((void**)&on_device, 4096) != 0) exit(9);  // mark: allocation
}

static void read_device(void) {
  printf("%f\n", on_device[3]);  // mark: read
}

static void* read_in_thread(void* unused) {
  pthread_barrier_wait(&together);
  read_device();
  return NULL;
}

static void read_in_threads(void) {
  pthread_t thread;
  pthread_barrier_init(&together, NULL, 8);
  for (int i = 0; i < 8; i++) pthread_create(&thread, NULL, read_in_thread, NULL);
  pthread_join(thread, NULL);
}

static void pass_on(int signal) {
  say("own handler\n");
  sigaction(signal, &earlier, NULL);
  raise(signal);
}

static void only_print(int signal) { say("own handler\n"); }
static void jump_back(int signal) { siglongjmp(recovery, 1); }

static void install(int (*setter)(int, const struct sigaction*, struct sigaction*), void (*handler)(int), int flags) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  setter(SIGSEGV, &action, &earlier);
}

static void recover(void) {
  install(sigaction, jump_back, 0);
  if (sigsetjmp(recovery, 1) == 0) read_device();
  signal(SIGSEGV, SIG_DFL);
}

static void show_action(void) {
  struct sigaction now;
  sigaction(SIGSEGV, NULL, &now);
  const char* name = now.sa_handler == SIG_DFL ? "default" : now.sa_handler == SIG_IGN ? "ignored" : "another's";
  dprintf(STDOUT_FILENO, "%s, flags %#x\n", now.sa_handler == pass_on ? "own" : name,
          now.sa_flags & (SA_SIGINFO | SA_RESETHAND | SA_ONSTACK));
}

// As Python's subprocess does before it calls exec.
static void reset_in_vfork(void) {
  if (vfork() == 0) {
    signal(SIGSEGV, SIG_DFL);
    _exit(0);
  }
  wait(NULL);
}

static void* function_of(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
  if (handle == NULL) exit(77);
  return dlsym(handle, name);
}

// What a Fortran program's main does. The fifth option asks for a backtrace.
static void start_gfortran(void) {
  static int options[7] = {2116, 4095, 0, 1, 1, 0, 31};
  ((void (*)(int, int*))function_of("libgfortran.so.5", "_gfortran_set_options"))(7, options);
}

static void launch(void) {
  const struct dim3 size = {32, 1, 1};
  if (cudaLaunchKernel(launch, size, size, NULL, 0, NULL) != 0) exit(9);  // mark: launch
}

static void try_allocation(void) {
  void* buffer = NULL;
  next_status = 2;
  if (cudaMalloc(&buffer, 1 << 30) != 0) say("too large\n");  // mark: trial
}

int main(int count, char** words) {
  for (int i = 1; i < count; i++) {
    const char* step = words[i];
    next_status = strstr(step, "old_error") != NULL ? 2 : 0;
    if (strcmp(step, "allocate") == 0) allocate();
    if (strcmp(step, "free") == 0 && cudaFree((void*)on_device) != 0) return 9;
    if (strcmp(step, "read") == 0) read_device();
    if (strcmp(step, "read_in_threads") == 0) read_in_threads();
    if (strcmp(step, "write_null") == 0) memset((void*)(long)zero, 1, one * 64);  // mark: null
    if (strcmp(step, "divide") == 0) zero = count / zero;                         // mark: divide
    if (strcmp(step, "call_null") == 0) ((void (*)(void))(long)zero)();           // mark: call
    if (strcmp(step, "send") == 0) raise(SIGSEGV);
    if (strcmp(step, "chain") == 0) install(sigaction, pass_on, 0);
    if (strcmp(step, "chain_unseen") == 0) install(function_of("libc.so.6", "sigaction"), pass_on, 0);
    if (strcmp(step, "once") == 0) install(sigaction, only_print, SA_RESETHAND);
    if (strcmp(step, "ignore") == 0) signal(SIGSEGV, SIG_IGN);
    if (strcmp(step, "recover") == 0) recover();
    if (strcmp(step, "show") == 0) show_action();
    if (strcmp(step, "vfork") == 0) reset_in_vfork();
    if (strcmp(step, "gfortran") == 0) start_gfortran();
    if (strcmp(step, "mpi") == 0) ((int (*)(int*, char***))function_of("libmpi.so.40", "MPI_Init"))(NULL, NULL);
    if (strcmp(step, "launch") == 0) launch();
    if (strcmp(step, "alarm") == 0) alarm(3);
    if (strcmp(step, "wait") == 0 && cudaDeviceSynchronize() != 0) return 9;
    if (strcmp(step, "sleep") == 0) pause();
    if (strcmp(step, "try") == 0) try_allocation();
    if (strcmp(step, "clear_old_error") == 0) cudaGetLastError();
    if (strcmp(step, "check_old_error") == 0 && cudaGetLastError() != 0) say("the launch failed\n");
    if (strcmp(step, "fail") == 0) return 3;
  }
  return 0;
}
