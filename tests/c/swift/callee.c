#include "calls.h"

SWIFT int plain(int x) { return x + 1; }
SWIFT Pair pair(long long x) { return (Pair){x, -x}; }
SWIFT int method(int x, SELF int *self) { return x + *self; }
SWIFT int resume(__attribute__((swift_async_context)) int *context, int x) { return *context - x; }

SWIFT int throws(int x, SELF int *self, ERROR int **error) {
  if (x < 0) *error = self;
  return x * *self;
}
