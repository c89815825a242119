// A library with no entry point. Its host calls only `greet`, and must see all three lines.
#include <stdio.h>

__attribute__((constructor)) static void open(void) { puts("constructed"); }

__attribute__((export_name("greet"))) void greet(void) {
  puts("one");
  puts("two");
}
