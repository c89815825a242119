struct pair { int low, high; };

struct pair step(struct pair p) { return (struct pair){p.high, p.low + p.high}; }

struct pair repeat(struct pair (*change)(struct pair), int times, struct pair state) {
    while (0 < times) {
        state = change(state);
        times = times - 1;
    }
    return state;
}

int fibonacci(int n) { return repeat(step, n, (struct pair){0, 1}).low; }

int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
