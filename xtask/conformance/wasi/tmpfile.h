/* Stands in for the function that wasi-libc lacks. It includes no header, so that a source can still choose its features. */
#pragma clang system_header

struct _IO_FILE;
struct _IO_FILE *fopen(const char *, const char *);
int remove(const char *);

__attribute__((unused)) static struct _IO_FILE *file_without_name(void) {
  struct _IO_FILE *file = fopen("tmpfile", "w+b");
  remove("tmpfile");
  return file;
}
#define tmpfile file_without_name
