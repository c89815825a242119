// A shared library. The program replaces some of its symbols, and defines some that it needs.

extern int programs_data[2];
int programs_function(int);
__attribute__((weak)) extern int absent_data;
__attribute__((weak)) int absent_function(void);

int replaced_data = 1;
__attribute__((weak)) int replaced_function(void) { return 1; }
__attribute__((weak)) int kept_function(void) { return 3; }
int library_data[3] = {4, 5, 6};
int library_function(int x) { return x * 2; }

static _Alignas(256) int zeroed[100];
static int local_function(int x) { return x + 7; }
int *volatile pointers[] = {&programs_data[1], &replaced_data, &zeroed[2], &absent_data};
int (*volatile functions[])(int) = {programs_function, library_function, local_function};

_Thread_local int counter = 10;
static _Thread_local int *volatile per_thread = &library_data[1];

static int constructed;
__attribute__((constructor)) static void construct(void) { constructed += *pointers[0]; }

// Returns the line of the first check that fails.
int check_library(void) {
  if (constructed != 9 || (__UINTPTR_TYPE__)pointers[2] % 256 != 8 || *pointers[2]) return __LINE__;
  if (replaced_data != 2 || pointers[1] != &replaced_data) return __LINE__;
  if (replaced_function() != 2 || kept_function() != 3) return __LINE__;
  if (&absent_data || absent_function || pointers[3]) return __LINE__;
  if (functions[0] != programs_function || functions[0](1) != 101) return __LINE__;
  if (functions[2] != local_function || functions[2](1) != 8) return __LINE__;
  if (++counter != 11 || *per_thread != 5) return __LINE__;
  return 0;
}
