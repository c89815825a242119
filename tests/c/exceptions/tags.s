# LLVM's objects only refer to the tags.
.globl __cpp_exception, __c_longjmp
.tagtype __cpp_exception i32
.tagtype __c_longjmp i32
__cpp_exception:
__c_longjmp:
