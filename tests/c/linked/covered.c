// Built for coverage. llvm-cov must find both functions in the linked module.
int __llvm_profile_runtime;

static int clamp(int value) { return value > 9 ? 9 : value; }

__attribute__((export_name("digit"))) int digit(int value) { return value < 0 ? 0 : clamp(value); }
