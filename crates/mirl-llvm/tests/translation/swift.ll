target triple = "wasm32-unknown-unknown"

declare swiftcc { i64, i64 } @plain(i64)
declare swiftcc void @method(ptr swiftself, float)
declare swiftcc void @resume(ptr swiftasync)
declare void @not_swift(ptr swiftself)

define swiftcc void @throws(ptr %closure, ptr swiftself %self, ptr swifterror %error) {
  %caught = alloca swifterror ptr
  store ptr null, ptr %caught
  call swiftcc void %closure(ptr swifterror %caught)
  %thrown = load ptr, ptr %caught
  store ptr %thrown, ptr %error
  ret void
}

define swiftcc i32 @calls(i32 %x) {
  %pair = call swiftcc { i64, i64 } @plain(i64 1)
  call swiftcc void @method(ptr swiftself null, float 1.0)
  call swiftcc void @resume(ptr swiftasync null)
  call void @not_swift(ptr swiftself null)
  %ones = call swiftcc i32 @llvm.ctpop.i32(i32 %x)
  ret i32 %ones
}
