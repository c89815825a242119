/* With library.c, it uses each kind of reference that C has. It exits with 42, or with the failed check's line. */
#include "library.h"

#define CHECK(condition) if (!(condition)) return __LINE__ + 100

extern int absent __attribute__((weak));
int through_local(int);
static int negate(int v) { return -v; }
int (*volatile steps[])(int) = {triple, negate};
int *volatile inside = &shared[3];

/* Distances in data, as unwind tables and relative lookup tables have them. */
extern const int distance[2] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\n.balign 8\ndistance: .long steps - .\n"
#if defined __arm__
        ".reloc ., R_ARM_PREL31, steps\n.long 0\n"
#elif defined __LP64__
        ".long 0\n.quad steps - .\n"
#endif
        ".popsection");

__attribute__((constructor)) static void third(void) { started = started * 10 + 3; }
__attribute__((constructor(101))) static void first(int argc, char **argv, char **envp) {
  started = argc == 2 && argv[1][0] == 'x' && envp == argv + 3;
}

int replaceable(void) { return 20; }
int ping(int n) { return n ? pong(n) : 7; }

int main(int argc, char **argv, char **envp) {
  static const int choices[] = {9, 24, 16, 13, 4, 0, 'n', 24, -1};
  CHECK(argc == 2 && argv[1][0] == 'x' && envp == argv + 3 && started == 123);
  shared[1] = 6;
  for (int i = 0; i < 9; i++) CHECK(choose(i, 4) == choices[i]);
  CHECK(counter == 6 && shared[2] == 16 && inside == shared + 3 && !&absent);
  CHECK(record.byte + record.half + record.word + record.wide == 10 && words[2][4] == 'e');
  CHECK(steps[1](steps[0](2)) == -6 && own_triple() == steps[0] && steps[0] == triple);
  CHECK((int)(scale(100.5, 10.25f) * 1.7) == 487);
  CHECK(ping(3) == 7 && distant(4) == 7 && through_local(4) == 7);
  CHECK((__UINTPTR_TYPE__)distance + distance[0] == (__UINTPTR_TYPE__)steps);
  return 42;
}
