// Starts the program that its second argument names with an empty environment, in the way that its first names.
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const char *way = argv[1], *program = argv[2];
  char* hidden[] = {"CUDA_VISIBLE_DEVICES=", NULL};
  pid_t child = 0;
  int status = 0;
  clearenv();
  putenv(hidden[0]);
  if (strcmp(way, "execve") == 0) execve(program, argv + 2, hidden);
  if (strcmp(way, "execv") == 0) execv(program, argv + 2);
  if (strcmp(way, "execvp") == 0) execvp(program, argv + 2);
  if (strcmp(way, "execl") == 0) execl(program, program, NULL);
  if (strcmp(way, "execlp") == 0) execlp(program, program, NULL);
  if (strcmp(way, "execle") == 0) execle(program, program, NULL, hidden);
  if (strcmp(way, "fexecve") == 0) fexecve(open(program, O_RDONLY), argv + 2, hidden);
  if (strcmp(way, "system") == 0) return system(program) != 0;
  if (strcmp(way, "popen") == 0) return pclose(popen(program, "w")) != 0;
  if (strcmp(way, "posix_spawn") == 0) posix_spawn(&child, program, NULL, NULL, argv + 2, hidden);
  if (strcmp(way, "vfork") == 0 && (child = vfork()) == 0) _exit(execve(program, argv + 2, NULL));
  return child == 0 || waitpid(child, &status, 0) != child || status != 0;
}
