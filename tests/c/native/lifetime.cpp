// Prints the order of all that runs before and after `main`. With two arguments, a constructor exits.
#include <stdio.h>
#include <stdlib.h>

struct Noisy {
  const char *name;
  Noisy(const char *name) : name(name) { printf("%s made\n", name); }
  ~Noisy() { printf("%s destroyed\n", name); }
};

static char **first_arguments;
static Noisy global("global");

__attribute__((constructor(101))) static void early(int argc, char **argv, char **envp) {
  printf("constructor with %d arguments, %s, and %s environment\n", argc, argv[1], *envp ? "an" : "no");
  first_arguments = argv;
  atexit([] { puts("handler of the constructor"); });
  if (argc == 3) exit(0);
}

__attribute__((destructor(101))) static void last() { puts("destructor with a priority"); }
__attribute__((destructor)) static void second() { puts("second destructor"); }
__attribute__((destructor)) static void first() {
  puts("first destructor");
  atexit([] { puts("handler of the destructor"); });
}

int main(int, char **argv) {
  static Noisy local("local");
  atexit([] { puts("handler of main"); });
  at_quick_exit([] { puts("never"); });
  return argv != first_arguments;
}
