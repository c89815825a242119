// A program that checks itself. Its files are compiled apart, so that each throw and jump may cross between compilers.
#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

typedef void *jmp_buf[8];
C_LINKAGE int setjmp(jmp_buf) __attribute__((returns_twice));
C_LINKAGE void longjmp(jmp_buf, int) __attribute__((noreturn));

#define CHECK(condition) ((condition) ? (void)0 : __builtin_trap())

// Jumps to `buffer`, through the address of `longjmp`, unless `value` is 0.
C_LINKAGE void jump_unless_zero(jmp_buf buffer, int value);
C_LINKAGE void check_jumps(void);

#ifdef __cplusplus
struct Small { int code; };
struct Large { double weight; int code; };
struct Other {};

// Each destructor appends its digit.
extern int destroyed;
struct Guard {
  int digit;
  ~Guard() { destroyed = destroyed * 10 + digit; }
};

// Throws nothing, a `Small`, a `Large` or an `Other`, past two guards.
int throw_kind(int kind);
#endif
