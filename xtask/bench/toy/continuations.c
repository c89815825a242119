#include "runtime.h"

struct span { int low, high; };
struct closure { int (*code)(void *, int); void *captures; };
struct captures { int low; struct closure then; };

static int add_low(void *address, int rest) {
    struct captures *own = address;
    __attribute__((musttail)) return own->then.code(own->then.captures, rest + own->low);
}

static int add_up(struct span numbers, struct closure then) {
    if (numbers.high < numbers.low) return then.code(then.captures, 0);
    struct captures *captures = allocate(sizeof *captures);
    *captures = (struct captures){numbers.low, then};
    return add_up((struct span){numbers.low + 1, numbers.high}, (struct closure){add_low, captures});
}

static int finish(void *captures, int total) { return total; }

int triangle(int n) { return add_up((struct span){1, n}, (struct closure){finish, 0}); }
