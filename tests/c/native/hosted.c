/* Uses the C library's functions, variables and exit handlers, and the mathematics library. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void handler(void) { puts("handler"); }
__attribute__((constructor)) static void start(void) { puts("constructor"); }
__attribute__((destructor)) static void end(void) { puts("destructor"); }
static int by_text(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }

int main(int argc, char **argv) {
  atexit(handler);
  qsort(argv + 1, argc - 1, sizeof *argv, by_text);
  for (int i = 1; i < argc; i++) fprintf(stdout, "%s %.4f\n", argv[i], cos(i));
  strtol("99999999999999999999", NULL, 10);
  exit(errno != ERANGE);
}
