// Knows nothing of CUDA. Opens all the plugins named, runs each and closes them, three times over.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  void* plugins[argc];
  for (int round = 0; round < 3; round++) {
    for (int i = 1; i < argc; i++) {
      plugins[i] = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
      if (plugins[i] == NULL) return puts(dlerror()) >= 0;
    }
    for (int i = 1; i < argc; i++) ((int (*)(void))dlsym(plugins[i], "run"))();
    for (int i = 1; i < argc; i++) dlclose(plugins[i]);
  }
  return 0;
}
