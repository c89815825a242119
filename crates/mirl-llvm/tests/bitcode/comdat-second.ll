; A comdat with local members, of which `comdat-first.ll` has a copy.
target triple = "wasm32-unknown-unknown"

$next = comdat any

@count = internal global i32 0, comdat($next)
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]

declare void @started(i32) "wasm-import-module"="host"

define internal void @start() comdat($next) {
  call void @started(i32 2002)
  ret void
}

define linkonce_odr hidden i32 @next() comdat {
  %old = load i32, ptr @count
  %new = add i32 %old, 1
  store i32 %new, ptr @count
  ret i32 %new
}

define hidden i32 @second() {
  %value = call i32 @next()
  ret i32 %value
}
