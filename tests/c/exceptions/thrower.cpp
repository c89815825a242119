#include "shared.h"

int destroyed;

int throw_kind(int kind) {
  Guard outer{2};
  if (kind == 1) throw Small{10};
  Guard inner{1};
  if (kind == 2) throw Large{0.5, 20};
  if (kind == 3) throw Other{};
  return 5;
}

static void (*volatile jump)(jmp_buf, int) = longjmp;

void jump_unless_zero(jmp_buf buffer, int value) {
  if (value) jump(buffer, value);
}
