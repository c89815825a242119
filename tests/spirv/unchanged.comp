#version 450
// A shader that behaves gives the same results after every pass. Its longest loop takes 111 turns.
// in: 1 6 7 27
// out: 3 14 25 123
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { int values[]; };

int collatz_steps(int n) {
    int steps = 0;
    while (true) {
        if (n == 1) return steps;
        switch (n & 1) {
        case 0: n /= 2; break;
        default: n = 3 * n + 1;
        }
        steps++;
    }
}

void main() {
    uint me = gl_LocalInvocationIndex;
    int weights[4] = int[](1, 2, 3, 4);
    int sum = 0;
    for (int i = 0; i < 4; i++) {
        if (i == 2) continue;
        int j = 0;
        do sum++; while (++j < weights[me]);
    }
    values[me] = collatz_steps(values[me]) + sum;
}
