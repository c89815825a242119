/* What every program starts with: the machine that legal IR assumes, and a `main` that calls the exports. */

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;
typedef float f32;
typedef double f64;

struct slot { void (*function)(void); const char *type; };
struct export { const char *name; int arity; u64 (*call)(const u64 *bits); };

/* The module defines these. */
extern const u64 image_size, stack_size, table_size;
extern const struct slot table[];
extern const struct export exports[];
static void initialise(void);

enum { PAGE = 65536, MAX_PAGES = 16384 };

static u8 *memory;
static u64 memory_size, stack_top;
static jmp_buf on_trap;

static void trap(void) { longjmp(on_trap, 1); }
static void carry_on(void) {}

static u32 as_u32(u64 bits) { return bits; }
static u64 as_u64(u64 bits) { return bits; }
static f32 as_f32(u64 bits) { return (union { u32 bits; f32 number; }){bits}.number; }
static f64 as_f64(u64 bits) { return (union { u64 bits; f64 number; }){bits}.number; }
static u64 bits_of_u32(u32 number) { return number; }
static u64 bits_of_u64(u64 number) { return number; }
static u64 bits_of_f32(f32 number) { return (union { f32 number; u32 bits; }){number}.bits; }
static u64 bits_of_f64(f64 number) { return (union { f64 number; u64 bits; }){number}.bits; }

static u64 divisor(u64 number) {
    if (number == 0) trap();
    return number;
}

static s64 quotient(s64 a, s64 b, s64 least) {
    if (b == 0 || (a == least && b == -1)) trap();
    return a / b;
}

static s64 signed_remainder(s64 a, s64 b) {
    if (b == 0) trap();
    return b == -1 ? 0 : a % b;
}

static f64 minimum(f64 a, f64 b) {
    if (isnan(a) || isnan(b)) return NAN;
    return a < b || (a == b && signbit(a)) ? a : b;
}

/* Both conversions call `misfit` for a number that does not fit, and clamp it if that returns. */
static u64 to_unsigned(f64 number, int bits, void (*misfit)(void)) {
    if (number > -1 && number < ldexp(1.0, bits)) return number;
    misfit();
    return number > 0 ? UINT64_MAX : 0;
}

static u64 to_signed(f64 number, int bits, void (*misfit)(void)) {
    u64 least = (u64)1 << (bits - 1);
    if (trunc(number) >= -(f64)least && number < (f64)least) return (s64)number;
    misfit();
    return isnan(number) ? 0 : number < 0 ? least : least - 1;
}

static u64 grow(u64 pages) {
    u64 before = memory_size / PAGE;
    u8 *grown = pages <= MAX_PAGES - before ? realloc(memory, (before + pages) * PAGE) : 0;
    if (!grown) return -1;
    memset(grown + memory_size, 0, pages * PAGE);
    memory = grown;
    memory_size += pages * PAGE;
    return before;
}

static u8 *at(u64 address, u64 displacement, u64 size) {
    u64 start = address + displacement;
    if (start < address || start > memory_size || size > memory_size - start) trap();
    return memory + start;
}

static u64 load(const u8 *place, int size) {
    u64 bits = 0;
    while (size--) bits = bits << 8 | place[size];
    return bits;
}

static void store(u8 *place, int size, u64 bits) {
    for (; size--; bits >>= 8) *place++ = bits;
}

static u64 allocate(u64 size, u64 align) {
    if (size > stack_top) trap();
    return stack_top = (stack_top - size) & -align;
}

static void (*function_at(u64 slot, const char *type))(void) {
    if (slot == 0 || slot >= table_size || strcmp(table[slot].type, type) != 0) trap();
    return table[slot].function;
}

static void run(const struct export *export, char **arguments) {
    u64 bits[export->arity + 1];
    for (int position = 0; position < export->arity; position++) bits[position] = strtoull(arguments[position], 0, 0);
    stack_top = stack_size;
    if (setjmp(on_trap)) puts("trap");
    else printf("%llu\n", (unsigned long long)export->call(bits));
}

int main(int count, char **arguments) {
    if (grow(image_size / PAGE + 1) != 0) abort();
    initialise();
    for (int next = 1; next < count;) {
        const struct export *export = exports;
        while (export->name && strcmp(export->name, arguments[next]) != 0) export++;
        if (!export->name || next + export->arity >= count) {
            fprintf(stderr, "`%s` is no export, or lacks an argument\n", arguments[next]);
            return 2;
        }
        run(export, arguments + next + 1);
        next += 1 + export->arity;
    }
}
