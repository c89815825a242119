#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int compare(const void *key, const void *entry) { return strncmp(key, entry, 1); }

int main(void) {
    div_t time = div(135, 60);
    printf("%d hours and %d minutes\n", time.quot, time.rem);
    printf("the vowels from i on: %s\n", (char *)bsearch("i", "aeiou", 5, 1, compare));
    return 0;
}
