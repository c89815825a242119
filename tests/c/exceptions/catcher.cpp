#include "shared.h"

// A function in a comdat, whose table must survive inlining.
inline int small_code(int kind) {
  try {
    Guard guard{3};
    return throw_kind(kind);
  } catch (Small &small) {
    return small.code;
  }
}

static int any_code(int kind) {
  int progress = 100;
  try {
    progress += small_code(0);
    progress += small_code(kind);
  } catch (Large &large) {
    return progress + large.code;
  } catch (...) {
    return -progress;
  }
  return progress;
}

static int rethrown(int kind) {
  try {
    try {
      return throw_kind(kind);
    } catch (Large &large) {
      Guard guard{4};
      large.code++;
      throw;
    }
  } catch (Small &) {
    return 0;
  } catch (Large &large) {
    return large.code;
  }
}

// A `longjmp` is no exception of C++.
static int jumped_past_handler(int kind) {
  jmp_buf buffer;
  if (int value = setjmp(buffer)) return value;
  try {
    throw_kind(kind);
    jump_unless_zero(buffer, 7);
  } catch (...) {
    return 8;
  }
  return 9;
}

int main() {
  const int codes[] = {110, 115, 125, -105}, orders[] = {123123, 12323, 123123, 123123};
  for (int kind = 0; kind < 4; kind++) {
    destroyed = 0;
    CHECK(any_code(kind) == codes[kind] && destroyed == orders[kind]);
  }
  destroyed = 0;
  CHECK(rethrown(2) == 21 && destroyed == 124);
  CHECK(rethrown(1) == 0);
  destroyed = 0;
  CHECK(jumped_past_handler(0) == 7 && jumped_past_handler(1) == 8);
  check_jumps();
}
