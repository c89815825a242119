// Some of clang's builtins are compiled with a stack protector, which an older wasi-libc does not define.
__attribute__((weak)) unsigned long __stack_chk_guard = 0x2a2a2a00;

__attribute__((weak)) void __stack_chk_fail(void) { __builtin_trap(); }
