// Functions in Swift's convention, with and without each parameter that it adds.
#define SWIFT __attribute__((swiftcall))
#define SELF __attribute__((swift_context))
#define ERROR __attribute__((swift_error_result))

typedef struct { long long first, second; } Pair;
typedef SWIFT int Closure(int, SELF int *, ERROR int **);

SWIFT int plain(int x);
SWIFT Pair pair(long long x);
SWIFT int method(int x, SELF int *self);
SWIFT int throws(int x, SELF int *self, ERROR int **error);
SWIFT int resume(__attribute__((swift_async_context)) int *context, int x);
