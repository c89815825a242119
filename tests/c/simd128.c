// Calls every simd128 function of wasm_simd128.h, but the deprecated names, on edge cases of each lane type.
// Each line of the output names a function, and has a digest of its results.
#include <stdint.h>
#include <stdio.h>
#include <wasm_simd128.h>

#define INF __builtin_inf()
#define NOT_A_NUMBER __builtin_nan("")

typedef union {
  v128_t vector;
  int8_t i8x16[16];
  uint8_t u8x16[16];
  int16_t i16x8[8];
  uint16_t u16x8[8];
  int32_t i32x4[4];
  uint32_t u32x4[4];
  int64_t i64x2[2];
  uint64_t u64x2[2];
  float f32x4[4];
  double f64x2[2];
} Lanes;

Lanes inputs[] = {
    {.i64x2 = {0, 0}},
    {.i64x2 = {-1, -1}},
    {.i8x16 = {0, 1, -1, 127, -128, 2, 15, 16, 17, 31, 32, 64, -64, 100, -100, 7}},
    {.i8x16 = {-128, 127, -128, 127, -128, -1, 3, 1, 9, 14, 5, 64, -65, 100, -100, 8}},
    {.i16x8 = {-32768, -32768, 32767, 32767, 255, 256, -129, 128}},
    {.i16x8 = {1, -1, -32768, 16384, -32768, -32768, 32767, 0}},
    {.i32x4 = {INT32_MIN, INT32_MAX, 65535, 65536}},
    {.i32x4 = {-32769, 16777217, INT32_MIN, -1}},
    {.i64x2 = {INT64_MIN, INT64_MAX}},
    {.i64x2 = {0x100000000, 0x0123456789abcdef}},
    {.f32x4 = {0.0f, -0.0f, NOT_A_NUMBER, INF}},
    {.f32x4 = {-0.0f, 0.0f, -INF, 1e-45f}},
    {.f32x4 = {0.5f, -1.5f, 2.5f, -0.9f}},
    {.f32x4 = {2147483648.0f, -2147483904.0f, 4294967296.0f, 4294967040.0f}},
    {.f64x2 = {0.0, -0.0}},
    {.f64x2 = {-0.0, NOT_A_NUMBER}},
    {.f64x2 = {INF, -1e300}},
    {.f64x2 = {2.5, -0.5}},
    {.f64x2 = {4294967295.5, -2147483648.5}},
    {.f64x2 = {2147483648.0, 5e-324}},
};
// Not a constant, so that no call is folded.
volatile int input_count = sizeof inputs / sizeof *inputs;

static uint64_t digest;

__attribute__((noinline)) static void integer(uint64_t number) {
  digest = (digest ^ number) * 0x9e3779b97f4a7c15;
  digest ^= digest >> 29;
}

__attribute__((noinline)) static void bits(v128_t vector) {
  Lanes lanes = {vector};
  integer(lanes.u64x2[0]);
  integer(lanes.u64x2[1]);
}

// Arithmetic may give any NaN, so all of them count as one.
static void real(double number) { integer(number != number ? 1 : __builtin_bit_cast(uint64_t, number)); }

__attribute__((noinline)) static void floats(v128_t vector) {
  Lanes lanes = {vector};
  for (int lane = 0; lane < 4; lane++) real(lanes.f32x4[lane]);
}

__attribute__((noinline)) static void doubles(v128_t vector) {
  Lanes lanes = {vector};
  for (int lane = 0; lane < 2; lane++) real(lanes.f64x2[lane]);
}

__attribute__((noinline)) static void report(const char *name, void (*test)(Lanes *, Lanes *)) {
  digest = 1;
  for (int first = 0; first < input_count; first++)
    for (int second = 0; second < input_count; second++) test(&inputs[first], &inputs[second]);
  printf("%s %016llx\n", name, digest);
}

// A test sees every pair of inputs, as `a` and `b`.
#define TEST(name, ...)                                         \
  static void test_##name(Lanes *a, Lanes *b) { __VA_ARGS__; }  \
  __attribute__((constructor(1000))) static void run_##name(void) { report(#name, test_##name); }
#define CALL(as, name, ...) TEST(name, as(wasm_##name(__VA_ARGS__)))
#define UNARY(as, name) CALL(as, name, a->vector)
#define BINARY(as, name) CALL(as, name, a->vector, b->vector)
#define SHIFT(name) CALL(bits, name, a->vector, b->u32x4[0] + b->u8x16[8])
#define LOAD(name) CALL(bits, name, a->u8x16 + b->u8x16[1] % 8)

#define LANES_2(lanes, at) lanes[at], lanes[at + 1]
#define LANES_4(lanes, at) LANES_2(lanes, at), LANES_2(lanes, at + 2)
#define LANES_8(lanes, at) LANES_4(lanes, at), LANES_4(lanes, at + 4)
#define LANES_16(lanes, at) LANES_8(lanes, at), LANES_8(lanes, at + 8)
#define CONSTANTS_2 -1, 2
#define CONSTANTS_4 CONSTANTS_2, 127, -128
#define CONSTANTS_8 CONSTANTS_4, 0, 5, -6, 7
#define CONSTANTS_16 CONSTANTS_8, 8, 9, 10, 11, 12, 13, 14, 15

#define SHAPE(shape, count, scalar)                                  \
  CALL(bits, shape##_make, LANES_##count(a->shape, 0))               \
  CALL(bits, shape##_const, CONSTANTS_##count)                       \
  CALL(bits, shape##_const_splat, -3)                                \
  CALL(bits, shape##_splat, a->shape[1])                             \
  CALL(scalar, shape##_extract_lane, a->vector, count - 1)           \
  CALL(bits, shape##_replace_lane, a->vector, count / 2, b->shape[0])
SHAPE(i8x16, 16, integer) SHAPE(i16x8, 8, integer) SHAPE(i32x4, 4, integer) SHAPE(i64x2, 2, integer)
SHAPE(u8x16, 16, integer) SHAPE(u16x8, 8, integer) SHAPE(u32x4, 4, integer) SHAPE(u64x2, 2, integer)
SHAPE(f32x4, 4, real) SHAPE(f64x2, 2, real)

#define WIDTH(width, lane)                                           \
  LOAD(v128_load##width##_splat)                                     \
  CALL(bits, v128_load##width##_lane, b->u8x16 + 3, a->vector, lane) \
  TEST(v128_store##width##_lane, Lanes to = *b;                      \
       wasm_v128_store##width##_lane(to.u8x16 + 3, a->vector, lane); bits(to.vector))
WIDTH(8, 13) WIDTH(16, 5) WIDTH(32, 2) WIDTH(64, 1)
LOAD(v128_load32_zero) LOAD(v128_load64_zero)
CALL(bits, v128_load, a)
TEST(v128_store, Lanes to[2] = {*b, *b}; wasm_v128_store((char *)to + 5, a->vector);
     bits(to[0].vector); bits(to[1].vector))

UNARY(bits, v128_not) UNARY(integer, v128_any_true)
BINARY(bits, v128_and) BINARY(bits, v128_or) BINARY(bits, v128_xor) BINARY(bits, v128_andnot)
CALL(bits, v128_bitselect, a->vector, inputs[9].vector, b->vector)

#define EQUALITY(shape) BINARY(bits, shape##_eq) BINARY(bits, shape##_ne)
#define ORDER(shape) \
  BINARY(bits, shape##_lt) BINARY(bits, shape##_le) BINARY(bits, shape##_gt) BINARY(bits, shape##_ge)
#define EXTREMES(as, shape) BINARY(as, shape##_min) BINARY(as, shape##_max)

#define INTEGERS(size)                                                                  \
  EQUALITY(i##size) ORDER(i##size) UNARY(bits, i##size##_abs) UNARY(bits, i##size##_neg) \
  UNARY(integer, i##size##_all_true) UNARY(integer, i##size##_bitmask)                  \
  SHIFT(i##size##_shl) SHIFT(i##size##_shr) SHIFT(u##size##_shr)                        \
  BINARY(bits, i##size##_add) BINARY(bits, i##size##_sub)
INTEGERS(8x16) INTEGERS(16x8) INTEGERS(32x4) INTEGERS(64x2)
ORDER(u8x16) ORDER(u16x8) ORDER(u32x4)
EXTREMES(bits, i8x16) EXTREMES(bits, i16x8) EXTREMES(bits, i32x4)
EXTREMES(bits, u8x16) EXTREMES(bits, u16x8) EXTREMES(bits, u32x4)
BINARY(bits, i16x8_mul) BINARY(bits, i32x4_mul) BINARY(bits, i64x2_mul)
BINARY(bits, u8x16_avgr) BINARY(bits, u16x8_avgr)
UNARY(bits, i8x16_popcnt) BINARY(bits, i16x8_q15mulr_sat) BINARY(bits, i32x4_dot_i16x8)

#define SATURATING(shape, wide) \
  BINARY(bits, shape##_add_sat) BINARY(bits, shape##_sub_sat) BINARY(bits, shape##_narrow_##wide)
SATURATING(i8x16, i16x8) SATURATING(u8x16, i16x8) SATURATING(i16x8, i32x4) SATURATING(u16x8, i32x4)

#define WIDENING(wide, narrow, half)                                                      \
  UNARY(bits, wide##_extend_low_##narrow) UNARY(bits, wide##_extend_high_##narrow)        \
  BINARY(bits, wide##_extmul_low_##narrow) BINARY(bits, wide##_extmul_high_##narrow)      \
  LOAD(wide##_load##half)
WIDENING(i16x8, i8x16, 8x8) WIDENING(i32x4, i16x8, 16x4) WIDENING(i64x2, i32x4, 32x2)
WIDENING(u16x8, u8x16, 8x8) WIDENING(u32x4, u16x8, 16x4) WIDENING(u64x2, u32x4, 32x2)
UNARY(bits, i16x8_extadd_pairwise_i8x16) UNARY(bits, i32x4_extadd_pairwise_i16x8)
UNARY(bits, u16x8_extadd_pairwise_u8x16) UNARY(bits, u32x4_extadd_pairwise_u16x8)

#define FLOATS(as, shape)                                                                        \
  EQUALITY(shape) ORDER(shape) EXTREMES(as, shape)                                               \
  BINARY(bits, shape##_pmin) BINARY(bits, shape##_pmax)                                          \
  UNARY(bits, shape##_abs) UNARY(bits, shape##_neg) UNARY(as, shape##_sqrt)                      \
  UNARY(as, shape##_ceil) UNARY(as, shape##_floor) UNARY(as, shape##_trunc)                      \
  UNARY(as, shape##_nearest)                                                                     \
  BINARY(as, shape##_add) BINARY(as, shape##_sub) BINARY(as, shape##_mul) BINARY(as, shape##_div)
FLOATS(floats, f32x4) FLOATS(doubles, f64x2)

#define CONVERSIONS(shape)                                                     \
  UNARY(bits, shape##_trunc_sat_f32x4) UNARY(bits, shape##_trunc_sat_f64x2_zero) \
  UNARY(bits, f32x4_convert_##shape) UNARY(bits, f64x2_convert_low_##shape)
CONVERSIONS(i32x4) CONVERSIONS(u32x4)
UNARY(floats, f32x4_demote_f64x2_zero) UNARY(doubles, f64x2_promote_low_f32x4)

BINARY(bits, i8x16_swizzle)
CALL(bits, i8x16_shuffle, a->vector, b->vector, 31, 0, 16, 15, 1, 1, 20, 7, 9, 28, 3, 17, 12, 30, 5, 6)
CALL(bits, i16x8_shuffle, a->vector, b->vector, 15, 0, 8, 7, 2, 2, 11, 4)
CALL(bits, i32x4_shuffle, a->vector, b->vector, 7, 0, 4, 2)
CALL(bits, i64x2_shuffle, a->vector, b->vector, 3, 0)

// The tests have run as constructors.
int main(void) { return 0; }
