// As much of libc++abi, libunwind and wasi-libc's setjmp as the program needs. A type matches only itself.
typedef __UINTPTR_TYPE__ word;

struct Exception {
  const void *type;
  alignas(16) char object[16];
};

struct Buffer {
  void *invocation;
  unsigned label;
  struct { Buffer *buffer; int value; } thrown;
};

static Exception only;

static unsigned read_leb128(const unsigned char *&next) {
  unsigned number = 0, shift = 0;
  do number |= (*next & 127u) << shift, shift += 7;
  while (*next++ & 128);
  return number;
}

void *class_type_info[4] __asm__("_ZTVN10__cxxabiv117__class_type_infoE");

extern "C" {
thread_local struct { word site; const unsigned char *table; word selector; } __wasm_lpad_context;

void *__cxa_allocate_exception(word) noexcept { return only.object; }
void __cxa_free_exception(void *) noexcept {}
void *__cxa_begin_catch(void *exception) noexcept { return static_cast<Exception *>(exception)->object; }
void __cxa_end_catch() {}
void __cxa_rethrow() { __builtin_wasm_throw(0, &only); }

void __cxa_throw(void *, const void *type, void *) {
  only.type = type;
  __cxa_rethrow();
}

int _Unwind_CallPersonality(Exception *exception) {
  const unsigned char *next = __wasm_lpad_context.table + 2;
  unsigned distance = read_leb128(next);
  const unsigned char *types_end = next++ + distance;
  unsigned length = read_leb128(next), first_action = 0;
  const unsigned char *actions = next + length;
  for (word site = 0; site <= __wasm_lpad_context.site; site++) read_leb128(next), first_action = read_leb128(next);
  // Each field of these actions fits in seven bits, with its sign.
  for (const unsigned char *action = actions + first_action - 1;; action += 1 + (action[1] ^ 64) - 64) {
    const void *type;
    __builtin_memcpy(&type, types_end - action[0] * sizeof type, sizeof type);
    bool matches = !type || type == exception->type;
    __wasm_lpad_context.selector = matches ? action[0] : 0;
    if (matches || !action[1]) return 0;
  }
}

void __wasm_setjmp(Buffer *buffer, unsigned label, void *invocation) { *buffer = {invocation, label}; }
unsigned __wasm_setjmp_test(Buffer *buffer, void *invocation) { return buffer->invocation == invocation ? buffer->label : 0; }

void __wasm_longjmp(Buffer *buffer, int value) {
  buffer->thrown = {buffer, value};
  __builtin_wasm_throw(1, &buffer->thrown);
}
}

namespace std {
void terminate() noexcept { __builtin_trap(); }
}
