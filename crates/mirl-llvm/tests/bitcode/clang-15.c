// What LLVM 15 writes otherwise than 22: calls for debug records, sizes as numbers, and expressions in constants.
struct pair { int low : 3; char name[4]; };
enum sign { minus = -1, plus = 1 };
static struct pair pairs[2] = {{1, "one"}, {2, "two"}};
extern __attribute__((weak)) void use(int *, char *);

int total(int count, enum sign sign) {
  int sums[2] = {count, sign};
  if (use) use(sums, &pairs[1].name[1]);
  return sums[1] + pairs[count].low;
}
