// Exits with the number of the first check that fails.
#include "calls.h"

int main(void) {
  int self = 10, *error = 0;
  if (plain(1) != 2) return 1;
  if (pair(5).first != 5 || pair(5).second != -5) return 2;
  if (method(1, &self) != 11) return 3;
  if (resume(&self, 3) != 7) return 4;
  if (throws(2, &self, &error) != 20 || error) return 5;
  if (throws(-1, &self, &error) != -10 || error != &self) return 6;

  // A function is called as a closure, with more than it declares, and the other way round.
  Closure *volatile closures[] = {(Closure *)plain, (Closure *)method};
  if (closures[0](1, &self, &error) != 2 || closures[1](1, &self, &error) != 11) return 7;
  SWIFT int (*volatile thin)(int) = plain;
  return thin(2) == 3 ? 0 : 8;
}
