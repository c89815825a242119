#version 450
// Endless loops of each form take exactly the limit's turns, and what follows them runs.
// flags: --pass limit-loops --loop-limit 10
// in: 1  0 0 0 0 0 0 0
// out: 1  10 10 10 100 10 10 7
layout(binding = 0) buffer Data { int one, results[]; };

void main() {
    int turns = 0;
    while (one == 1) turns++;
    results[0] = turns;

    turns = 0;
    do turns++; while (one == 1);
    results[1] = turns;

    turns = 0;
    for (;;) {
        turns++;
        if (turns > 3) continue;
        if (one == 0) break;
    }
    results[2] = turns;

    turns = 0;
    while (one == 1)
        for (int i = 0; i >= 0; i += 1 - one) turns++;
    results[3] = turns;

    for (turns = 0; turns < 10 * one; turns++) results[4]++;

    results[6] = 7;
    for (;;) results[5]++;
}
