#include "runtime.h"

struct list { enum { NIL, CONS } tag; int head; struct list *tail; };
struct closure { int (*code)(void *, int, int); void *captures; };

static struct list *count_down(int n, struct list *rest) {
    if (n == 0) return rest;
    struct list *cell = allocate(sizeof *cell);
    *cell = (struct list){CONS, n, rest};
    return count_down(n - 1, cell);
}

static int fold(struct closure step, int total, struct list *items) {
    if (items->tag == NIL) return total;
    struct list cell = *items;
    return fold(step, step.code(step.captures, total, cell.head), cell.tail);
}

static int count(void *captures, int count, int item) { return count + 1; }

static int add_weighted(void *captures, int sum, int item) { return sum + *(int *)captures * item; }

int weighted_sum(int n) {
    struct list *nil = allocate(sizeof *nil);
    nil->tag = NIL;
    struct list *items = count_down(n, nil);
    int weight = fold((struct closure){count, 0}, 0, items);
    int *captures = allocate(sizeof *captures);
    *captures = weight;
    return fold((struct closure){add_weighted, captures}, 0, items);
}
