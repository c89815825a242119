/* Each turn prints what a debugger should show at the line that prints it. */
#include <stdio.h>

__attribute__((noinline)) static void report(int turn, int total, int scale, int twist, int bonus) {
    printf("is turn=%d total=%d scale=%d twist=%d bonus=%d\n", turn, total, scale, twist, bonus);
    fflush(stdout);
}

__attribute__((noinline)) int accumulate(int turns, int scale) {
    int total = 1;
    for (int turn = 0; turn < turns; turn++) {
        int twist = total ^ scale, bonus = 3;
        if (turn & 1)
            bonus = twist * 5;
        total += twist + bonus;
        report(turn, total, scale, twist, bonus); /* stop */
        scale += turn;
    }
    return total;
}

int main(int count, char **arguments) {
    return accumulate(count + 4, count + 10) == 0;
}
