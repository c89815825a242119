/* Prints what ENTRY gives for ARGUMENT. Both builds of a program are linked with it. */
#include <stdio.h>

int ENTRY(int);

int main(void) {
    printf("%d\n", ENTRY(ARGUMENT));
    return 0;
}
