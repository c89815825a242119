/* The header that Debian's wasi-libc lacks. The compiler turns these calls into exceptions. */
#ifndef SETJMP_H
#define SETJMP_H

typedef void *jmp_buf[8];
int setjmp(jmp_buf) __attribute__((returns_twice));
void longjmp(jmp_buf, int) __attribute__((noreturn));

#endif
