//! The verbs that compile nothing.

use crate::{DIVIDE, Folder, assert_has};

#[test]
fn fmt_gives_the_usual_layout() {
    let loose = DIVIDE.replace("  ", "\t").replace(", ", " ,").replace('\n', "\r\n");
    assert_eq!(Folder::new().piped(&loose, ["fmt", "-"]).text(), DIVIDE);
}

#[test]
fn verify_is_silent_or_reports_every_error() {
    let folder = Folder::new();
    assert_eq!(folder.mirl("verify hello.mirl").text(), "");
    let bad = DIVIDE.replace("sdiv", "fdiv").replace("srem", "frem");
    assert_has(&folder.piped(&bad, ["verify", "-"]).messages(1), &["<stdin>:5:", "<stdin>:6:"]);
}

#[test]
fn targets_lists_rows_and_features() {
    let text = Folder::new().mirl("targets").text();
    assert_has(&text, &["wasm32 ", "wasm64 ", "wasip1 ", "wasip1-threads ", "tail-call"]);
}

#[test]
fn abi_explains_each_argument_and_result() {
    let signature = "type $none = struct {} type $one = struct { f32 } type $two = [2 x $one] \
                     ($none, $one, $two, i8 sext, <8 x i32>, ...) -> i128";
    let args = ["abi", signature, "--target", "wasm64", "--feature", "+simd128"];
    assert_eq!(
        Folder::new().piped("", args).text(),
        "(i64, f32, i64, i32, v128, v128, i64) -> ()\n\
         argument 0, $none (size 0, align 1): ignored, as it holds nothing\n\
         argument 1, $one (size 4, align 4): as f32\n\
         argument 2, $two (size 8, align 4): by the address of a copy\n\
         argument 3, i8 (size 1, align 1): as i32, sign-extended\n\
         argument 4, <8 x i32> (size 32, align 32): as 2 x v128\n\
         variadic arguments: in a buffer, whose address is the last parameter\n\
         result 0, i128 (size 16, align 16): in memory, whose address is the first parameter\n"
    );
}

#[test]
fn abi_points_into_the_signature() {
    for (signature, place) in
        [("(i32, int)", ":1:7"), ("type $t = struct { int } ($t)", ":1:20"), ("i32", ":1:1")]
    {
        assert_has(&Folder::new().piped("", ["abi", signature]).messages(1), &[place, signature]);
    }
}
