#include "runtime.h"

struct outcome { enum { OK, FAILED } tag; union { int value, code; }; };
struct term {
    enum { NUMBER, SUM, QUOTIENT } tag;
    union { int value; struct { struct term *left, *right; }; };
};

static struct outcome divide(int a, int b) {
    return b < 1 ? (struct outcome){FAILED, 22} : (struct outcome){OK, a / b};
}

static struct outcome evaluate(struct term *tree) {
    struct term term = *tree;
    struct outcome a, b;
    switch (term.tag) {
    case NUMBER:
        return (struct outcome){OK, term.value};
    case SUM:
        if ((a = evaluate(term.left)).tag != OK) return (struct outcome){FAILED, a.code};
        if ((b = evaluate(term.right)).tag != OK) return (struct outcome){FAILED, b.code};
        return (struct outcome){OK, a.value + b.value};
    default:
        if ((a = evaluate(term.left)).tag != OK) return (struct outcome){FAILED, a.code};
        if ((b = evaluate(term.right)).tag != OK) return (struct outcome){FAILED, b.code};
        return divide(a.value, b.value);
    }
}

static struct term *number(int value) {
    struct term *term = allocate(sizeof *term);
    term->tag = NUMBER;
    term->value = value;
    return term;
}

static struct term *node(int tag, struct term *left, struct term *right) {
    struct term *term = allocate(sizeof *term);
    *term = (struct term){tag, .left = left, .right = right};
    return term;
}

static struct term *grow(int depth) {
    if (depth < 1) return number(1000);
    struct term *left = grow(depth - 1), *dividend = grow(depth - 1);
    return node(SUM, left, node(QUOTIENT, dividend, number(20 - depth)));
}

int calculate(int depth) {
    struct outcome outcome = evaluate(grow(depth));
    return outcome.tag == OK ? outcome.value : 0 - outcome.code;
}
