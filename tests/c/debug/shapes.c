/* A program to stop in. `cargo xtask debug` finds its lines by their comments. */

struct point {
    int x, y;
};

static int weigh(struct point at, int factor) {
    int weights[3] = {at.x, at.y, factor};
    int sum = weights[0] + weights[1];
    return sum * weights[2]; /* stop */
}

static int measure(int side) {
    struct point corner = {side, side + 1};
    return weigh(corner, 7); /* middle */
}

int main(int count, char **arguments) {
    int weight = measure(count + 2); /* outer */
    if (count > 1)
        __builtin_trap(); /* trap */
    return weight != 49;
}
