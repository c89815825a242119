// Makes a WASI command of the example `in_wasm`. It compiles each text of its input at both levels, and writes the
// modules one after another. A text ends with a zero byte.

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

char *buffer(size_t length);
size_t length(void);
bool compile(bool optimises, size_t threads);

// Rust's allocator grows the memory itself, so this program calls no `malloc`.
static char input[1 << 22];

int main(void) {
    size_t size = fread(input, 1, sizeof input - 1, stdin);
    for (const char *text = input; text < input + size; text += strlen(text) + 1) {
        for (int optimises = 0; optimises < 2; optimises++) {
            memcpy(buffer(strlen(text)), text, strlen(text));
            bool succeeded = compile(optimises, 1);
            fwrite(buffer(length()), 1, length(), succeeded ? stdout : stderr);
            if (!succeeded) return 1;
        }
    }
}
