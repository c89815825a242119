#include "shared.h"

static jmp_buf outer;

// The jump to `outer` passes every invocation but the first.
static int nested(int depth) {
  jmp_buf own;
  if (setjmp(depth == 0 ? outer : own)) return depth;
  if (depth == 3) jump_unless_zero(outer, 1);
  return 10 + nested(depth + 1);
}

// The second `setjmp` returns again to code that uses a value from after the first.
static int in_turn(int seed) {
  jmp_buf first, second;
  volatile int trail = 0;
  int value = setjmp(first);
  trail = trail * 10 + value;
  if (value == 2) return trail;
  int square = seed * seed + value;
  if (setjmp(second)) {
    trail = trail * 10 + square;
    jump_unless_zero(first, 2);
  }
  jump_unless_zero(second, 1);
  return -1;
}

void check_jumps(void) {
  CHECK(nested(0) == 0);
  CHECK(in_turn(3) == 92);
}
