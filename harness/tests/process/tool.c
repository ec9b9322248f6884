// A tool for the tests of --resident. BEFORE is what it does before main.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static pid_t starter;
static char **kept;
static int calls;

static void *idle(void *unused) { return unused; }

static int is(const char *variable, const char *value) {
  return getenv(variable) && !strcmp(getenv(variable), value);
}

__attribute__((constructor)) static void before(int argc, char **argv) {
  pthread_t thread;
  char folder[4096];
  starter = getpid();
  if (is("BEFORE", "thread")) pthread_create(&thread, 0, idle, 0);
  if (is("BEFORE", "getcwd")) getcwd(folder, sizeof folder);
  if (is("BEFORE", "relative")) access("settings", R_OK);
  if (is("BEFORE", "absolute")) calls = !access(getenv("SETTINGS"), R_OK);
  if (is("BEFORE", "print")) printf("hello\n"), fflush(stdout);
  if (is("BEFORE", "name")) calls = !getenv("LIT_CURRENT_TESTCASE");
  if (is("BEFORE", "setenv")) setenv("BEFORE", "done", 1);
  if (is("BEFORE", "arguments")) kept = argv;
  if (is("BEFORE", "cmdline")) close(open("/proc/self/cmdline", O_RDONLY));
  if (is("BEFORE", "open")) open("/dev/zero", O_RDONLY);
  if (is("BEFORE", "shared")) mmap(0, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
  if (is("BEFORE", "socket")) pipe((int[2]){});
}

static void show(const char *path) {
  FILE *file = fopen(path, "r");
  for (int byte; (byte = getc(file)) != EOF;) putchar(byte ? byte : '\n');
  fclose(file);
}

static void note(const char *path, pid_t process) {
  FILE *file = fopen(path, "w");
  fprintf(file, "%d\n", process);
  fclose(file);
}

// All that a new process can tell of itself, less its id.
static void describe(char **argv, char **envp) {
  char folder[4096];
  struct rlimit files;
  sigset_t blocked;
  struct sigaction broken_pipe;
  while (*argv) puts(*argv++);
  while (*envp) puts(*envp++);
  show("/proc/self/cmdline");
  show("/proc/self/environ");
  show("/dev/stdin");
  for (int descriptor = 0; descriptor < 64; ++descriptor)
    if (fcntl(descriptor, F_GETFD) >= 0) printf("open %d\n", descriptor);
  getrlimit(RLIMIT_NOFILE, &files);
  sigprocmask(SIG_BLOCK, 0, &blocked);
  sigaction(SIGPIPE, 0, &broken_pipe);
  printf("%s parent %d leader %d files %ld umask %o\n", getcwd(folder, sizeof folder), getppid(),
         getpgrp() == getpid(), (long)files.rlim_cur, umask(0));
  printf("signals %d %d\n", sigismember(&blocked, SIGINT), broken_pipe.sa_handler == SIG_DFL);
  // This needs the C library to know the thread's id.
  printf("thread %d\n", pthread_getcpuclockid(pthread_self(), &(clockid_t){0}) == 0 &&
                            pthread_kill(pthread_self(), 0) == 0);
}

int main(int argc, char **argv, char **envp) {
  for (char **word = argv + 1; *word; ++word) {
    if (!strcmp(*word, "how")) puts(getpid() == starter ? "spawned" : "forked");
    if (!strcmp(*word, "calls")) printf("call %d\n", ++calls);
    if (!strcmp(*word, "describe")) describe(argv, envp);
    if (!strcmp(*word, "exit")) return atoi(word[1]);
    if (!strcmp(*word, "abort")) abort();
    if (!strcmp(*word, "shell")) return system(word[1]) != 0;
    if (!strcmp(*word, "server")) note(word[1], starter);
    if (!strcmp(*word, "self")) note(word[1], getpid());
    if (!strcmp(*word, "hang")) pause();
  }
  return kept && kept != argv;
}
