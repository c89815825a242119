/* examples/toy/src/runtime.mirl in C. */
static char *pages;
static unsigned left;

__attribute__((noinline)) static unsigned grow_heap(unsigned size) {
    unsigned count = (size >> 16) + 1;
    unsigned long first = __builtin_wasm_memory_grow(0, count);
    if (first == -1ul) __builtin_trap();
    pages = (char *)(first << 16);
    return count << 16;
}

__attribute__((always_inline)) static inline void *allocate(unsigned size) {
    unsigned room = left < size ? grow_heap(size) : left;
    left = room - size;
    return pages + left;
}
