#include "library.h"

int counter = 5;
volatile int started = 0;
struct mixed record = {1, 2, 3, 4};
const char *const words[3] = {"one", "two", "three"};
/* Its end is more than 16 bits from its start. */
static volatile int zeros[20000];

__attribute__((constructor(200))) static void second(void) { started = started * 10 + 2; }
__attribute__((weak)) int replaceable(void) { return 1; }

int triple(int v) { return 3 * v; }
int (*own_triple(void))(int) { return triple; }
int pong(int n) { return ping(n - 1); }
double scale(double v, float w) { return v * 2.7182818 + w * 1.3f; }

int choose(int which, int v) {
  switch (which) {
  case 0: return v + counter++;
  case 1: return v * shared[1];
  case 2: return shared[2] = v << 2;
  case 3: return triple(v) ^ 1;
  case 4: return zeros[19999] += v;
  case 5: return zeros[9000] + zeros[19999] - v;
  case 6: return words[v & 1][1];
  case 7: return replaceable() + v;
  default: return -1;
  }
}

/* These touch no data, so their section can lie at any distance. */
__attribute__((section(".text.far"), noinline)) static int halve(int v) { return triple(v) >> 1; }
__attribute__((section(".text.far"))) int distant(int v) { return pong(halve(v)); }
int through_local(int v) { return halve(v) + 1; }
