// A program with a runtime of its own linked in, whose cudaMalloc begins with an instruction that cannot be moved.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

// By these cuaudit knows a static runtime.
const void* const signs[] = {"cudaErrorInsufficientDriver", dlopen, shm_unlink, mkfifo, shmget};
void __cudaRegisterFatBinary(void) {}
void __cudaRegisterFatBinaryEnd(void) {}

int cudaMalloc(void** buffer, size_t size);
__asm__(".text\n.globl cudaMalloc\n.type cudaMalloc, @function\ncudaMalloc: lea 0(%rip), %rax\nmov $2, %eax\nret");

int cudaSetDevice(int device);
__asm__(
    ".text\n.globl cudaSetDevice\n.type cudaSetDevice, @function\n"
    "cudaSetDevice: push %rbp\nmov %rsp, %rbp\nxor %eax, %eax\npop %rbp\nret\n.skip 16");

int main(void) {
  void* buffer = 0;
  cudaSetDevice(0);
  cudaMalloc(&buffer, 64);
  return 0;
}
