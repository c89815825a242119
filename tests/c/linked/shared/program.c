// A program that uses `library.c`.

extern int library_data[3];
extern int (*volatile functions[])(int);
extern _Thread_local int counter;
int library_function(int);
int check_library(void);

int programs_data[2] = {8, 9};
int programs_function(int x) { return x + 100; }
int replaced_data = 2;
int replaced_function(void) { return 2; }

static int *volatile pointer = &library_data[2];
_Thread_local int own_counter = 20;

static int constructed;
__attribute__((constructor)) static void construct(void) { constructed += *pointer; }

// Returns the line of the first check that fails, plus 1000 if that is in the library.
int check(void) {
  int line = check_library();
  if (line) return 1000 + line;
  if (constructed != 6 || pointer != library_data + 2) return __LINE__;
  if (functions[0] != programs_function || functions[1] != library_function) return __LINE__;
  if (library_function(4) != 8 || counter != 11 || own_counter++ != 20) return __LINE__;
  return 0;
}
