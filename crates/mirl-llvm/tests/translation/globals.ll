; Linkage, initializers, aliases, and the globals that mean something to LLVM.
target triple = "wasm32-unknown-wasip1"

$shared = comdat any

@0 = private unnamed_addr constant [3 x i8] c"hi\00", align 1
@__unnamed_0 = common global [1000000 x i64] zeroinitializer
@shared = linkonce_odr hidden global { i1, i24, half, fp128 } { i1 true, i24 -2, half 0xH3C00, fp128 0xL00000000000000003FFF000000000000 }, comdat, !dbg !9
@"\01quoted name" = weak_odr thread_local(localexec) global <{ i8, ptr }> <{
  i8 1,
  ptr getelementptr (i8, ptr @inner, i32 -1)
}>, section "mine", comdat($shared)
@distance = internal global i32 sub (i32 ptrtoint (ptr getelementptr (i8, ptr @0, i32 2) to i32), i32 ptrtoint (ptr @0 to i32))
@lanes = global { <2 x ptr>, <3 x i1> } { <2 x ptr> <ptr @0, ptr null>, <3 x i1> <i1 true, i1 undef, i1 true> }
@copy = available_externally constant i32 1
@maybe = extern_weak global i8
@counter = addrspace(1) global i64 5
@early = internal global ptr @start, section ".init_array.7"
@inner = alias i8, getelementptr (i8, ptr @middle, i32 1)
@middle = internal alias i8, getelementptr (i8, ptr @0, i32 1)
@__main_void = hidden alias i32 (), ptr @main
@llvm.used = appending global [1 x ptr] [ptr @distance], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @start, ptr null }]
@llvm.global_dtors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 9, ptr @start, ptr null }, { i32, ptr, ptr } { i32 9, ptr @host, ptr null }]

declare !dbg !9 void @host() "wasm-import-module"="system" "wasm-import-name"="tick"

define internal void @start() unnamed_addr #0 align 16 {
  %old = load i64, ptr addrspace(1) @counter
  store i64 %old, ptr addrspace(1) @counter
  ret void
}

define hidden i32 @main() #1 { ret i32 0 }

attributes #0 = { noinline memory(argmem: read) "wasm-export-name"="begin" "target-cpu"="mvp" "target-features"="+simd128,+unheard-of" }
attributes #1 = { alwaysinline "target-cpu"="lime1" "target-features"="-bulk-memory,-sign-ext" }

!wasm.custom_sections = !{!0}
!0 = !{!"note", !"a\00b"}
!9 = !{}
