/* What main.c and library.c share. They need no C library, so they build for every target. */
struct mixed { char byte; short half; int word; long long wide; };

extern int counter;
extern volatile int started;
extern struct mixed record;
extern const char *const words[3];
int shared[4]; /* The only common symbol: a linker script cannot place each of several. */

int triple(int), choose(int, int), ping(int), pong(int), distant(int), replaceable(void);
double scale(double, float);
int (*own_triple(void))(int);
