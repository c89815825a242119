//! The executables, as another reader of ELF sees them.

use object::{Object, ObjectSegment};

use crate::builder::*;
use crate::{link, message};

fn program(target: Target) -> Vec<u8> {
    let object = Builder::new(target).section(".text", b"code").global("main", 0);
    object.section(".bss", &[0; 100]).section(".data", b"data").global("x", 0).finish()
}

#[test]
fn segments_hold_the_sections_and_none_is_writable_code() {
    for target in [X86_64, I386, ARM, AARCH64, AARCH64_BE, MIPS, MIPSEL] {
        let file = link(&[program(target)]).unwrap().executable("main").unwrap();
        let file = object::File::parse(&*file).unwrap();
        assert_eq!((file.architecture(), file.endianness()), (target.0, target.1));
        let [code, data, start] = &file.segments().collect::<Vec<_>>()[..] else { panic!() };
        assert_eq!((code.address(), code.data()), (0x10000, Ok(&b"code"[..])));
        assert_eq!((data.size(), data.data()), (104, Ok(&b"data"[..])));
        assert_eq!(start.address(), file.entry());
        let access = [code, data, start].map(|it| it.permissions());
        let access = access.map(|it| (it.writable(), it.executable()));
        assert_eq!(access, [(false, true), (true, false), (false, true)]);
    }
}

#[test]
fn the_entry_must_be_code() {
    for entry in ["x", "start"] {
        let file = link(&[program(ARM)]).unwrap().executable(entry);
        assert_eq!(message(file), format!("no object defines the function `{entry}`"));
    }
}
